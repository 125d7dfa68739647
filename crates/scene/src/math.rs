//! Bounding boxes.

use glam::{DAffine3, DVec3};

/// Marks a `u32` index that refers to nothing.
pub const NONE: u32 = u32::MAX;

/// Defines a box over a vector type.
#[macro_export]
macro_rules! bounding_box {
    ($(#[$doc:meta])* $name:ident, $vector:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name {
            pub min: $vector,
            pub max: $vector,
        }

        impl $name {
            pub const EMPTY: Self = Self { min: <$vector>::INFINITY, max: <$vector>::NEG_INFINITY };

            #[inline(always)]
            pub fn around(points: impl IntoIterator<Item = $vector>) -> Self {
                points.into_iter().fold(Self::EMPTY, Self::with)
            }

            #[inline(always)]
            pub fn with(self, point: $vector) -> Self {
                Self { min: self.min.min(point), max: self.max.max(point) }
            }

            #[inline(always)]
            pub fn union(self, other: Self) -> Self {
                Self { min: self.min.min(other.min), max: self.max.max(other.max) }
            }

            #[inline]
            pub fn center(self) -> $vector {
                (self.min + self.max) / 2.0
            }

            #[inline(always)]
            pub fn size(self) -> $vector {
                self.max - self.min
            }
        }
    };
}

bounding_box! {
    /// A box in the precision of scene files.
    Bounds, DVec3
}

impl Bounds {
    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }

    /// The largest absolute coordinate.
    pub fn reach(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }

    pub fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|i| {
            DVec3::select([i & 1 != 0, i & 2 != 0, i & 4 != 0].into(), self.max, self.min)
        })
    }

    pub fn transformed(self, transform: &DAffine3) -> Self {
        Self::around(self.corners().map(|corner| transform.transform_point3(corner)))
    }

    /// The point to measure `f32` coordinates from: the centre if the box is far from zero for its size.
    pub fn local_origin(self) -> DVec3 {
        let far = !self.is_empty() && self.center().abs().max_element() > 4.0 * self.size().max_element();
        if far { self.center() } else { DVec3::ZERO }
    }
}
