//! Turns raw symbols into a short stack of louver's own functions.

use super::stacks::Frame;

/// The root of every stack.
pub const ROOT: &str = "louver";
/// For samples in which a worker ran none of our code: mostly rayon looking for work.
const POOL: &str = "(thread pool)";
/// Single lane operations, whose time goes to the function that uses them; and the way to the kernels.
const PLUMBING: [&str; 7] = [
    "kernel::simd::values",
    "kernel::simd::wide",
    "kernel::simd::scalar",
    "kernel::simd::isa",
    "kernel::array",
    "kernel::counting",
    "trace::cpu::pool",
];

/// `symbols` run from the outermost call to the innermost.
pub fn fold<'a>(symbols: impl Iterator<Item = &'a pprof::Symbol>) -> Vec<Frame> {
    let mut stack = vec![Frame::named(ROOT)];
    for symbol in symbols {
        if let Some((frame, is_closure)) = own_frame(&symbol.name()) {
            let file = symbol.filename.clone().filter(|_| symbol.lineno() > 0).unwrap_or_default();
            let file = file.to_string_lossy().into_owned();
            push(&mut stack, Frame { file, line: symbol.lineno(), ..frame }, is_closure);
        }
    }
    if stack.len() == 1 {
        stack.push(Frame::named(POOL));
    }
    stack
}

fn push(stack: &mut Vec<Frame>, mut frame: Frame, is_closure: bool) {
    // A closure that runs inside its own function is only another line of it.
    if is_closure && stack.last().is_some_and(|caller| caller.function != frame.function) {
        frame.function += "::{closure}";
    }
    // So is recursion, directly or through one other function: otherwise each bounce has its own tower.
    if let Some(back) = stack.iter().rev().take(2).position(|caller| caller.function == frame.function) {
        stack.truncate(stack.len() - 1 - back);
    }
    stack.push(frame);
}

/// A frame named `Type::method` or `module::function`, and whether the symbol is a closure in that.
/// Nothing for plumbing and for others' code.
fn own_frame(symbol: &str) -> Option<(Frame, bool)> {
    let path = without_brackets(symbol);
    let path = path
        .strip_prefix("louver_")
        .filter(|path| !PLUMBING.iter().any(|plumbing| path.starts_with(plumbing)))?;
    let is_hash = |part: &str| {
        part.len() == 17 && part.starts_with('h') && part[1..].bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let parts: Vec<_> = path
        .split("::")
        .filter(|part| !part.is_empty() && !part.starts_with('{') && !is_hash(part))
        .collect();
    let frame =
        Frame { path: parts.join("::"), ..Frame::named(&parts[parts.len().saturating_sub(2)..].join("::")) };
    Some((frame, path.contains("::{")))
}

/// Drops generic arguments, and turns `<Type as Trait>::method` into `Type::method`.
fn without_brackets(symbol: &str) -> String {
    let mut depth = if symbol.starts_with('<') { -1 } else { 0 };
    let (mut path, mut in_trait) = (String::new(), false);
    for c in symbol.replace("->", "").chars() {
        match c {
            '<' => depth += 1,
            '>' if depth == 0 => in_trait = false,
            '>' => depth -= 1,
            ' ' if depth == 0 => in_trait = true,
            _ if depth == 0 && !in_trait => path.push(c),
            _ => {}
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_manglings_give_the_same_short_names() {
        for (symbol, expected) in [
            (
                "louver_kernel::shapes::sphere::intersect::h0123456789abcdef",
                Some(("sphere::intersect", false)),
            ),
            ("louver_kernel::simd::vector::Vector<L>::dot", Some(("Vector::dot", false))),
            (
                "<louver_kernel::simd::vector::Vector<L> as core::ops::arith::Mul<louver::Float<L>>>::mul",
                Some(("Vector::mul", false)),
            ),
            (
                "<louver_kernel::simd::vector::Vector<louver::X8<Avx2, false>>>::dot",
                Some(("Vector::dot", false)),
            ),
            (
                "louver_kernel::simd::power::<impl louver_kernel::simd::values::Float<L>>::pow",
                Some(("power::pow", false)),
            ),
            ("louver_trace::cpu::packet::trace::{{closure}}::{{closure}}", Some(("packet::trace", true))),
            (
                "louver_trace::cpu::packet::trace::<fn() -> u8, true>::{closure#0}",
                Some(("packet::trace", true)),
            ),
            ("louver_kernel::simd::values::Float<L>::mul_add", None),
            ("<rayon_core::job::StackJob<louver::Job> as rayon_core::job::Job>::execute", None),
        ] {
            assert_eq!(
                own_frame(symbol).map(|(frame, closure)| (frame.function, closure)),
                expected.map(|(name, closure)| (name.to_owned(), closure)),
                "{symbol}"
            );
        }
    }

    #[test]
    fn recursion_and_closures_fold_into_their_function() {
        let mut stack = vec![Frame::named(ROOT)];
        for (name, is_closure) in
            [("a", false), ("b", false), ("a", false), ("a", true), ("c", false), ("a", true), ("a", true)]
        {
            push(&mut stack, Frame::named(name), is_closure);
        }
        assert_eq!(
            stack.iter().map(|frame| &frame.function).collect::<Vec<_>>(),
            [ROOT, "a", "c", "a::{closure}"]
        );
    }
}
