//! The names of shapes.

use std::ops::Range;
use std::sync::Arc;

/// By id. Neighbours that have the same name store it once.
#[derive(Clone, Debug, Default)]
pub struct Names(Arc<Vec<(Range<u32>, String)>>);

impl Names {
    pub fn get(&self, id: u32) -> Option<&str> {
        let (ids, name) = self.0.get(self.0.partition_point(|(ids, _)| ids.end <= id))?;
        ids.contains(&id).then_some(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.0.iter().flat_map(|(ids, name)| ids.clone().map(move |id| (id, name.as_str())))
    }
}

/// The ids must rise. An empty name is none.
impl<'a> FromIterator<(Range<u32>, &'a str)> for Names {
    fn from_iter<T: IntoIterator<Item = (Range<u32>, &'a str)>>(named: T) -> Self {
        let mut runs = Vec::<(Range<u32>, String)>::new();
        for (ids, name) in named.into_iter().filter(|(_, name)| !name.is_empty()) {
            match runs.last_mut() {
                Some((last, own)) if last.end == ids.start && own == name => last.end = ids.end,
                _ => runs.push((ids, name.into())),
            }
        }
        Self(runs.into())
    }
}
