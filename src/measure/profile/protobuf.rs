//! Stacks in the protocol buffer format of Google's pprof.
//!
//! The pprof crate's own export takes time from the rate that was asked for, and keeps one line of each function.

use std::collections::HashMap;
use std::hash::Hash;

use prost::Message;

use super::Stacks;

/// The parts of pprof's profile.proto that are used. Names are indices into `string_table`.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = 1)]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = 4)]
    location: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    function: Vec<Function>,
    #[prost(string, repeated, tag = 6)]
    string_table: Vec<String>,
    #[prost(int64, tag = 10)]
    duration_nanos: i64,
    #[prost(message, optional, tag = 11)]
    period_type: Option<ValueType>,
    #[prost(int64, tag = 12)]
    period: i64,
}

#[derive(Clone, Message)]
struct ValueType {
    #[prost(int64, tag = 1)]
    kind: i64,
    #[prost(int64, tag = 2)]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    #[prost(uint64, repeated, tag = 1)]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = 2)]
    value: Vec<i64>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(message, repeated, tag = 4)]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = 1)]
    function_id: u64,
    #[prost(int64, tag = 2)]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(int64, tag = 2)]
    name: i64,
    #[prost(int64, tag = 3)]
    system_name: i64,
    #[prost(int64, tag = 4)]
    filename: i64,
}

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
            .map(|(kind, unit)| ValueType { kind: string(kind), unit: string(unit) })
            .into();
        profile.period_type = profile.sample_type.last().cloned();
        for (stack, &count) in &self.stacks {
            let location = |frame: &super::stacks::Frame| {
                let (name, filename) = (string(&frame.function), string(frame.short_file()));
                let function_id = 1 + intern(&mut functions, (name, filename), |index| {
                    profile.function.push(Function { id: index + 1, name, system_name: name, filename });
                });
                1 + intern(&mut locations, (function_id, frame.line), |index| {
                    let line = vec![Line { function_id, line: frame.line.into() }];
                    profile.location.push(Location { id: index + 1, line });
                })
            };
            let location_id = stack.iter().rev().map(location).collect();
            profile.sample.push(Sample { location_id, value: vec![count as i64, count as i64 * period] });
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
