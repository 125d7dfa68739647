//! A prim, and its attributes as plain numbers and words, whatever their precision.

use std::fmt::Display;

use glam::DVec3;
use louver_scene::error::{Error, Result};
use openusd::gf::f16;
use openusd::sdf::{self, Value};
use openusd::usd::{self, TimeCode};

use super::Context;
use super::layers::tidy;

#[derive(Clone)]
pub struct Prim<'a> {
    pub context: &'a Context<'a>,
    pub inner: usd::Prim,
}

/// In a row. A quaternion has its real part first.
pub fn numbers(value: &Value) -> Option<Vec<f64>> {
    fn widen<P: bytemuck::Pod + Into<f64>, T: bytemuck::Pod>(values: &[T]) -> Option<Vec<f64>> {
        Some(bytemuck::cast_slice::<T, P>(values).iter().map(|&number| number.into()).collect())
    }
    macro_rules! of_types {
        ($($part:ty: $($one:ident $many:ident),*;)*) => {
            match value {
                $($(Value::$one(one) => widen::<$part, _>(&[*one]), Value::$many(many) => widen::<$part, _>(many),)*)*
                Value::Bool(flag) => Some(vec![f64::from(*flag)]),
                Value::Int64(number) => Some(vec![*number as f64]),
                Value::Int64Vec(many) => Some(many.iter().map(|&number| number as f64).collect()),
                _ => None,
            }
        };
    }
    of_types! {
        i32: Int IntVec;
        u32: Uint UintVec;
        f16: Half HalfVec, Vec2h Vec2hVec, Vec3h Vec3hVec, Vec4h Vec4hVec, Quath QuathVec;
        f32: Float FloatVec, Vec2f Vec2fVec, Vec3f Vec3fVec, Vec4f Vec4fVec, Quatf QuatfVec;
        f64: Double DoubleVec, Vec2d Vec2dVec, Vec3d Vec3dVec, Vec4d Vec4dVec, Quatd QuatdVec, Matrix4d Matrix4dVec;
    }
}

pub fn words(value: Value) -> Option<Vec<String>> {
    match value {
        Value::Token(word) => Some(vec![word.as_str().into()]),
        Value::String(word) => Some(vec![word]),
        Value::TokenVec(words) => Some(words.iter().map(|word| word.as_str().into()).collect()),
        Value::StringVec(words) => Some(words),
        _ => None,
    }
}

pub fn vectors(numbers: &[f64]) -> Vec<DVec3> {
    numbers.as_chunks().0.iter().map(|&own| own.into()).collect()
}

impl<'a> Prim<'a> {
    pub fn at(context: &'a Context, path: sdf::Path) -> Self {
        Self { context, inner: context.stage.prim(path) }
    }

    pub fn path(&self) -> &sdf::Path {
        self.inner.path()
    }

    pub fn name(&self) -> &str {
        self.path().name().unwrap_or_default()
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::input(self.context.path, tidy(&format!("{}: {cause:#}", self.path())))
    }

    pub fn check<T>(&self, outcome: std::result::Result<T, impl Display>) -> Result<T> {
        outcome.map_err(|cause| self.error(cause))
    }

    pub fn kind(&self) -> Result<String> {
        Ok(self.check(self.inner.type_name())?.map(|name| name.as_str().into()).unwrap_or_default())
    }

    pub fn children(&self) -> Result<Vec<Self>> {
        Ok(self.check(self.inner.children())?.into_iter().map(|inner| Self { inner, ..*self }).collect())
    }

    /// Alike for the copies that instances make of it.
    pub fn identity(&self) -> Result<sdf::Path> {
        Ok(self.check(self.inner.prim_in_prototype())?.as_ref().unwrap_or(&self.inner).path().clone())
    }

    pub fn value_at(&self, name: &str, code: f64) -> Result<Option<Value>> {
        self.check(self.inner.attribute(name).get_at(TimeCode::new(code)))
    }

    pub fn value(&self, name: &str) -> Result<Option<Value>> {
        self.value_at(name, self.context.start)
    }

    /// Empty if there are none.
    pub fn numbers_at(&self, name: &str, code: f64) -> Result<Vec<f64>> {
        Ok(self.value_at(name, code)?.as_ref().and_then(numbers).unwrap_or_default())
    }

    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        self.numbers_at(name, self.context.start)
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64> {
        Ok(self.numbers(name)?.first().copied().filter(|number| number.is_finite()).unwrap_or(default))
    }

    /// A negative one becomes the largest.
    pub fn indices(&self, name: &str) -> Result<Vec<u32>> {
        Ok(self
            .numbers(name)?
            .into_iter()
            .map(|index| if index < 0.0 { u32::MAX } else { index as u32 })
            .collect())
    }

    pub fn words(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.value(name)?.and_then(words).unwrap_or_default())
    }

    /// Empty if there is none.
    pub fn word(&self, name: &str) -> Result<String> {
        Ok(self.words(name)?.concat())
    }

    pub fn metadata(&self, attribute: &str, key: &str) -> Result<Option<Value>> {
        self.check(self.inner.attribute(attribute).get_metadata(key))
    }

    pub fn targets(&self, relationship: &str) -> Result<Vec<Self>> {
        let paths = self.check(self.inner.relationship(relationship).targets())?;
        Ok(paths.into_iter().map(|path| Self::at(self.context, path.prim_path())).collect())
    }

    /// The time codes at which any of these attributes has a sample, in order. Empty unless there are several.
    pub fn times(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<f64>> {
        let mut all = Vec::new();
        for name in names {
            all.extend(self.check(self.inner.attribute(name.as_ref()).time_sample_times())?);
        }
        all.retain(|code| code.is_finite());
        all.sort_unstable_by(f64::total_cmp);
        all.dedup();
        Ok(if all.len() > 1 { all } else { Vec::new() })
    }
}
