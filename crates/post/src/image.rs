//! Borrowed pixels of linear light.

/// The weights of red, green and blue in Rec. 709.
pub const LUMINANCE: [f32; 3] = [0.2126, 0.7152, 0.0722];

/// Pixels, row by row from the top left.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub size: [usize; 2],
    /// The floats in a pixel: red, green and blue, and with a fourth, the alpha that they are multiplied by.
    pub channels: usize,
    pub values: &'a [f32],
}

impl<'a> Image<'a> {
    /// The floats in a row.
    #[inline(always)]
    pub fn row_len(&self) -> usize {
        self.size[0] * self.channels
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [f32] {
        &self.values[y * self.row_len()..][..self.row_len()]
    }
}

/// The colour of a pixel with its alpha divided out. Nothing shows through no alpha.
#[inline(always)]
pub fn straight_color(pixel: &[f32]) -> [f32; 3] {
    let factor = match pixel.get(3) {
        None => 1.0,
        Some(&alpha) if alpha > 1e-6 => alpha.recip(),
        Some(_) => 0.0,
    };
    [pixel[0] * factor, pixel[1] * factor, pixel[2] * factor]
}
