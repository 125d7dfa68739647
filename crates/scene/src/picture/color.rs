//! The curves between linear light and 8-bit levels.

/// How linear values become 8-bit levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transfer {
    #[default]
    Srgb,
    /// `round(255 · value)`.
    Linear,
}

/// IEC 61966-2-1.
pub fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// The linear value of each sRGB level.
pub fn srgb_levels() -> [f32; 256] {
    std::array::from_fn(|level| srgb_to_linear(level as f64 / 255.0) as f32)
}

/// Rounds linear values to the nearest level of a curve, by table.
pub struct Quantizer {
    /// The level at the start of each bucket. Buckets are narrower than any level.
    levels: Vec<u8>,
    /// The least value that rounds above each level.
    ceilings: [f32; 256],
}

impl Quantizer {
    const BUCKETS: usize = 4096;

    pub fn new(transfer: Transfer) -> Self {
        let ceilings: [f32; 256] = std::array::from_fn(|level| {
            let halfway = (level as f64 + 0.5) / 255.0;
            (if transfer == Transfer::Srgb { srgb_to_linear(halfway) } else { halfway }) as f32
        });
        let level_of =
            |bucket| ceilings.partition_point(|&ceiling| ceiling <= bucket as f32 / Self::BUCKETS as f32);
        Self { levels: (0..=Self::BUCKETS).map(|bucket| level_of(bucket) as u8).collect(), ceilings }
    }

    #[inline]
    pub fn level(&self, value: f32) -> u8 {
        let value = value.clamp(0.0, 1.0);
        let level = self.levels[(value * Self::BUCKETS as f32) as usize];
        level + u8::from(value >= self.ceilings[usize::from(level)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_rounds_as_the_formulas_do() {
        let (srgb, linear) = (Quantizer::new(Transfer::Srgb), Quantizer::new(Transfer::Linear));
        for value in (0..=100_000).map(|i| i as f32 / 100_000.0) {
            let x = f64::from(value);
            let encoded = if x <= 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
            assert!((f64::from(srgb.level(value)) - 255.0 * encoded).abs() < 0.5001, "{value}");
            assert!((f64::from(linear.level(value)) - 255.0 * x).abs() < 0.5001, "{value}");
        }
        assert_eq!([-1.0, 7.0, f32::INFINITY, f32::NAN].map(|value| srgb.level(value)), [0, 255, 255, 0]);
    }
}
