//! Stacks in the protocol buffer format of Google's pprof.
//!
//! The pprof crate's own export takes time from the rate that was asked for, and keeps one line of each function.

use std::collections::HashMap;
use std::hash::Hash;

use pprof::protos::{Function, Line, Location, Message, Profile, Sample, ValueType};

use super::Stacks;

/// The position of `key` among those seen so far. `on_new` gets that of a new one.
fn intern<K: Hash + Eq>(known: &mut HashMap<K, u64>, key: K, on_new: impl FnOnce(u64)) -> u64 {
    let next = known.len() as u64;
    *known.entry(key).or_insert_with(|| {
        on_new(next);
        next
    })
}

impl Stacks {
    pub fn protobuf(&self) -> Vec<u8> {
        let period = self.period.as_nanos() as i64;
        let mut profile =
            Profile { period, duration_nanos: self.wall_time.as_nanos() as i64, ..Profile::default() };
        let (mut strings, mut functions, mut locations) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut string = |text: &str| {
            intern(&mut strings, text.to_owned(), |_| profile.string_table.push(text.into())) as i64
        };
        // The format wants the empty string first, and ids that start at 1.
        string("");
        profile.sample_type = [("samples", "count"), ("cpu", "nanoseconds")]
            .map(|(kind, unit)| ValueType { ty: string(kind), unit: string(unit) })
            .into();
        profile.period_type = profile.sample_type.last().cloned();
        for (stack, &count) in &self.stacks {
            let location = |frame: &super::stacks::Frame| {
                let (name, filename) = (string(&frame.function), string(frame.short_file()));
                let function_id = 1 + intern(&mut functions, (name, filename), |index| {
                    profile.function.push(Function {
                        id: index + 1,
                        name,
                        system_name: name,
                        filename,
                        start_line: 0,
                    });
                });
                1 + intern(&mut locations, (function_id, frame.line), |index| {
                    let line = vec![Line { function_id, line: frame.line.into() }];
                    profile.location.push(Location { id: index + 1, line, ..Location::default() });
                })
            };
            let location_id = stack.iter().rev().map(location).collect();
            profile.sample.push(Sample {
                location_id,
                value: vec![count as i64, count as i64 * period],
                label: Vec::new(),
            });
        }
        profile.encode_to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_keep_their_lines_and_their_real_time() {
        let profile = Profile::decode(&super::super::stacks::tests::made_up().protobuf()[..]).unwrap();
        let leaf = |sample: &Sample| {
            let line = &profile.location[sample.location_id[0] as usize - 1].line[0];
            let name = &profile.string_table[profile.function[line.function_id as usize - 1].name as usize];
            (name.as_str(), line.line, sample.value[1])
        };
        assert_eq!(
            profile.sample.iter().map(leaf).collect::<Vec<_>>(),
            [("a", 1, 4_000_000), ("a", 2, 8_000_000), ("b", 3, 28_000_000)]
        );
        assert_eq!(profile.string_table[0], "");
    }
}
