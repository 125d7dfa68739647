//! One process's share of some work.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// One process's share of some work. As text it is `index/count`.
///
/// Of a picture, it has every `count`th pair of rows: neighbours cost much the same, so the shares are even, and
/// a pair keeps packets compact. Of frames or models, it has every `count`th.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    /// Of all the shards.
    pub count: u32,
}

impl Shard {
    /// The only one.
    pub const WHOLE: Self = Self { index: 0, count: 1 };
    #[doc(hidden)]
    pub const MOST: u32 = 1 << 20;

    /// The error says what is wrong with the numbers.
    pub fn new(index: u64, count: u64) -> Result<Self, String> {
        if !(1..=Self::MOST.into()).contains(&count) {
            return Err(format!("{count} shards is outside the limit of 1 to {}", Self::MOST));
        }
        if index >= count {
            return Err(format!("shards count from 0, so the last of {count} is {}", count - 1));
        }
        Ok(Self { index: index as u32, count: count as u32 })
    }

    /// Its share of frames or models.
    pub fn share<T>(self, items: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
        items.into_iter().skip(self.index as usize).step_by(self.count as usize)
    }

    /// How many it has of a picture's `height` rows.
    #[doc(hidden)]
    pub fn rows(self, height: u32) -> u32 {
        let period = 2 * self.count;
        height / period * 2 + (height % period).saturating_sub(2 * self.index).min(2)
    }

    /// The row of the picture that is its `own`th.
    #[doc(hidden)]
    pub fn row(self, own: u32) -> u32 {
        (own / 2 * self.count + self.index) * 2 + own % 2
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse()));
        let Some((Ok(index), Ok(count))) = numbers else { return Err("expected I/N, such as 0/4".into()) };
        Self::new(index, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_has_the_pairs_of_rows_of_its_remainder() {
        for (height, count) in (1..40).flat_map(|height| (1..24).map(move |count| (height, count))) {
            for shard in (0..count).map(|index| Shard { index, count }) {
                let expected = (0..height).filter(|y| y / 2 % count == shard.index);
                assert!(
                    (0..shard.rows(height)).map(|own| shard.row(own)).eq(expected),
                    "{shard} of {height}"
                );
            }
        }
    }
}
