//! The directives that change the current transform.

use glam::{DAffine3, DMat3, DMat4, DVec3, DVec4};
use louver_scene::error::{Result, quoted};

use super::Parser;
use crate::pbrt::source::{Place, Tokens};

impl Parser<'_, '_> {
    fn matrix(&mut self, place: &Place, tokens: &mut Tokens) -> Result<DAffine3> {
        let matrix = DMat4::from_cols_array(&tokens.numbers()?);
        let DVec4 { x, y, z, w } = matrix.row(3);
        if DVec3::new(x, y, z).length() > 1e-6 * w.abs() || w == 0.0 {
            self.context.warn(place, "the perspective part of the matrix is ignored");
            return Ok(DAffine3::from_mat4(matrix));
        }
        Ok(DAffine3::from_mat4(matrix / w))
    }

    pub(super) fn transform(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        let (step, replaces) = match place.text() {
            "Identity" => (DAffine3::IDENTITY, true),
            "Transform" => (self.matrix(place, tokens)?, true),
            "ConcatTransform" => (self.matrix(place, tokens)?, false),
            "Translate" => (DAffine3::from_translation(tokens.numbers()?.into()), false),
            "Scale" => (DAffine3::from_scale(tokens.numbers()?.into()), false),
            "Rotate" => {
                let [angle, axis @ ..] = tokens.numbers::<4>()?;
                let axis = DVec3::from(axis).try_normalize().or((angle == 0.0).then_some(DVec3::Z));
                let axis = axis.ok_or_else(|| place.error("the axis of the rotation is zero"))?;
                (DAffine3::from_axis_angle(axis, angle.to_radians()), false)
            }
            "LookAt" => {
                let numbers = tokens.numbers::<9>()?;
                let [eye, target, up] = [0, 3, 6].map(|i| DVec3::from_slice(&numbers[i..]));
                let forward = (target - eye).normalize_or_zero();
                let right = up.cross(forward).try_normalize();
                let right = right
                    .ok_or_else(|| place.error("it looks at its own position, or along its up vector"))?;
                if self.description.camera.is_none() {
                    self.description.up = Some(up);
                }
                let axes = DMat3::from_cols(right, forward.cross(right), forward);
                (DAffine3::from_mat3_translation(axes, eye).inverse(), false)
            }
            _ => return self.named_transform(place, tokens),
        };
        for (transform, is_frozen) in self.state.transforms.iter_mut().zip(self.state.is_frozen) {
            if !is_frozen {
                *transform = if replaces { step } else { *transform * step };
            }
        }
        Ok(true)
    }

    fn named_transform(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        match place.text() {
            "CoordinateSystem" => _ = self.systems.insert(tokens.string()?, self.state.transforms),
            "CoordSysTransform" => {
                let name = tokens.string()?;
                match self.systems.get(&name) {
                    Some(&transforms) => self.state.transforms = transforms,
                    None => self
                        .context
                        .warn(place, format_args!("the coordinate system {} is not defined", quoted(&name))),
                }
            }
            "TransformTimes" => self.description.times = Some(tokens.numbers()?),
            "ActiveTransform" => {
                self.state.is_frozen = match tokens.peek() {
                    "All" => [false, false],
                    "StartTime" => [false, true],
                    "EndTime" => [true, false],
                    _ => return Err(tokens.expected("`All`, `StartTime` or `EndTime`")),
                };
                tokens.advance();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
