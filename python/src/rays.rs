//! Ray queries on arrays.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use glam::DVec3;
use louver::{Ray, RayCaster, World};
use pyo3::prelude::*;

use crate::arrays::{Array, Output, Rows, tuple};
use crate::error::{Blame, bad};
use crate::threads::{Lease, Machine};
use crate::values::Value;

/// No more rays than this are traced sooner than the GIL is handed over.
const FEW: usize = 32;
/// The rays that a thread takes at a time.
const SHARE: usize = 512;
/// For each thread, between two looks at Python's signals.
const ROUND: usize = 1 << 19;
const FAULTS: [(&str, &str); 3] = [
    ("origins", "is not finite"),
    ("directions", "is zero or not finite"),
    ("max_distance", "is negative or not a number"),
];

#[pyclass(frozen, get_all, module = "louver")]
/// What rays meet first. Each array has the shape of the rays, with a last side of 2 for `uv` and of 3 for `normal`.
pub struct Hits {
    /// Along the ray, in lengths of its direction; inf for a miss.
    distance: Py<PyAny>,
    /// Of the shape; 0 for a miss.
    id: Py<PyAny>,
    /// The row of `faces`; -1 for a miss, or for an exact sphere or rectangle.
    triangle: Py<PyAny>,
    /// The weights of the triangle's second and third corners.
    uv: Py<PyAny>,
    /// Geometric and of unit length, on the side from which the corners run anticlockwise.
    normal: Py<PyAny>,
}

struct Arrays<'py> {
    origins: Array<'py>,
    directions: Array<'py>,
    reaches: Option<Array<'py>>,
    /// Of the rays.
    shape: Vec<usize>,
}

struct Rays<'a> {
    origins: Rows<'a>,
    directions: Rows<'a>,
    reaches: Option<Rows<'a>>,
    /// The index of the ray times the number of [`FAULTS`], plus that of its fault.
    first_fault: AtomicUsize,
}

impl<'py> Arrays<'py> {
    fn read([origins, directions, max_distance]: [Value<'_, 'py>; 3]) -> PyResult<Self> {
        let vectors = |value| {
            Array::of(value).and_then(|array| {
                if array.shape().last() == Some(&3) { Ok(array) } else { array.misfit("(..., 3)") }
            })
        };
        let (origins, directions) =
            (vectors(origins).blame("origins")?, vectors(directions).blame("directions")?);
        let reaches =
            (!max_distance.is_none()).then(|| Array::of(max_distance)).transpose().blame("max_distance")?;
        let [one, other] = [&origins, &directions].map(|array| &array.shape()[..array.shape().len() - 1]);
        let side =
            |shape: &[usize], from_end| shape.len().checked_sub(from_end).map_or(1, |axis| shape[axis]);
        let broadcast =
            |from_end| if side(one, from_end) == 1 { side(other, from_end) } else { side(one, from_end) };
        let shape = (1..=one.len().max(other.len())).rev().map(broadcast).collect();
        Ok(Self { origins, directions, reaches, shape })
    }

    fn rays(&self) -> PyResult<Rays<'_>> {
        let misfit = |argument, array: &Array, other: &[usize]| {
            bad(
                argument,
                format_args!("the shape {} does not go with {}", tuple(array.shape()), tuple(other)),
            )
        };
        let Self { origins, directions, reaches, shape } = self;
        let both = origins.rows(shape, true).zip(directions.rows(shape, true));
        let (origins, directions) =
            both.ok_or_else(|| misfit("directions and origins", directions, origins.shape()))?;
        let reaches = reaches
            .as_ref()
            .map(|array| array.rows(shape, false).ok_or_else(|| misfit("max_distance", array, shape)));
        Ok(Rays { origins, directions, reaches: reaches.transpose()?, first_fault: usize::MAX.into() })
    }
}

impl Rays<'_> {
    /// With 1 over the length of each direction. Any that is wrong hits nothing, and is noted.
    fn gather(&self, indices: Range<usize>) -> (Vec<Ray>, Vec<f32>) {
        let mut rays =
            vec![Ray { origin: [0.0; 3], direction: [0.0; 3], reach: f32::INFINITY }; indices.len()];
        let mut scales = vec![0.0; indices.len()];
        let note = |at: usize, fault: usize| {
            _ = self.first_fault.fetch_min((indices.start + at) * FAULTS.len() + fault, Ordering::Relaxed)
        };
        self.origins.for_each(indices.clone(), |at, origin| {
            let origin = DVec3::from(origin).as_vec3();
            rays[at].origin = origin.into();
            if !origin.is_finite() {
                note(at, 0);
            }
        });
        self.directions.for_each(indices.clone(), |at, direction| {
            let scale = DVec3::from(direction).length_recip();
            (rays[at].direction, scales[at]) =
                ((DVec3::from(direction) * scale).as_vec3().into(), scale as f32);
            if !scales[at].is_normal() {
                note(at, 1);
            }
        });
        if let Some(reaches) = &self.reaches {
            reaches.for_each(indices.clone(), |at, [reach]| {
                rays[at].reach = reach as f32 / scales[at];
                if reach.is_nan() || reach < 0.0 {
                    note(at, 2);
                }
            });
        }
        (rays, scales)
    }

    /// Hands `trace` the indices of some rays and their part of `answers`, until all are done.
    fn share_out<A: Answers>(
        &self,
        py: Python,
        (world, machine): (&World, Machine),
        answers: A,
        trace: impl Fn(&mut RayCaster, Range<usize>, A) + Sync,
    ) -> PyResult<()> {
        let (count, lease) = (self.origins.len, Lease::take(py, machine)?);
        let (renderer, mut heard) = (&lease.renderer, Ok(()));
        let rest = Mutex::new((0, answers));
        let next_share = || {
            let (done, answers) = &mut *rest.lock().expect("taking a share cannot panic");
            let indices = *done..count.min(*done + SHARE);
            *done = indices.end;
            (!indices.is_empty()).then(|| (answers.split_off(indices.len()), indices))
        };
        // Says whether it has run out of rays.
        let round = || {
            let mut caster = renderer.caster(world);
            let shares = std::iter::from_fn(next_share).take(ROUND / SHARE);
            shares.map(|(answers, indices)| trace(&mut caster, indices, answers)).count() < ROUND / SHARE
        };
        if count <= FEW {
            round();
        } else if count <= SHARE {
            py.detach(round);
        } else {
            while heard.is_ok()
                && !py.detach(|| renderer.install(|| rayon::broadcast(|_| round()))).contains(&true)
            {
                heard = py.check_signals();
            }
        }
        lease.give_back(py);
        match self.first_fault.load(Ordering::Relaxed) {
            usize::MAX => heard,
            fault => {
                let ((argument, cause), ray) = (FAULTS[fault % FAULTS.len()], fault / FAULTS.len());
                heard.and(Err(bad(argument, format_args!("that of ray {ray} {cause}"))))
            }
        }
    }
}

/// Room for the answers to some rays.
trait Answers: Send {
    /// That of the first `count`, which it gives up.
    fn split_off(&mut self, count: usize) -> Self;
}

impl<T: Send> Answers for &mut [T] {
    fn split_off(&mut self, count: usize) -> Self {
        self.split_off_mut(..count).expect("there is room for every ray")
    }
}

struct Surfaces<'a> {
    distances: &'a mut [f32],
    ids: &'a mut [i32],
    triangles: &'a mut [i32],
    uvs: &'a mut [[f32; 2]],
    normals: &'a mut [[f32; 3]],
}

impl Answers for Surfaces<'_> {
    fn split_off(&mut self, count: usize) -> Self {
        Self {
            distances: Answers::split_off(&mut self.distances, count),
            ids: Answers::split_off(&mut self.ids, count),
            triangles: Answers::split_off(&mut self.triangles, count),
            uvs: Answers::split_off(&mut self.uvs, count),
            normals: Answers::split_off(&mut self.normals, count),
        }
    }
}

/// `arguments` are the origins, the directions and the furthest distances.
pub fn cast(world: &World, machine: Machine, arguments: [Value; 3]) -> PyResult<Hits> {
    let (py, arrays) = (arguments[0].py(), Arrays::read(arguments)?);
    let (rays, shape) = (arrays.rays()?, &arrays.shape);
    let (mut distance, mut uv, mut normal) =
        (Output::new(py, shape, 1)?, Output::new(py, shape, 2)?, Output::new(py, shape, 3)?);
    let (mut id, mut triangle) = (Output::new(py, shape, 1)?, Output::new(py, shape, 1)?);
    let all = Surfaces {
        distances: distance.values(),
        ids: id.values(),
        triangles: triangle.values(),
        uvs: uv.values().as_chunks_mut().0,
        normals: normal.values().as_chunks_mut().0,
    };
    rays.share_out(py, (world, machine), all, |caster, indices, own| {
        let ((rays, scales), mut hits) = (rays.gather(indices), vec![None; own.ids.len()]);
        caster.intersect_surfaces(&rays, &mut hits);
        for (at, (hit, scale)) in hits.iter().zip(scales).enumerate() {
            own.distances[at] = hit.map_or(f32::INFINITY, |hit| hit.distance * scale);
            own.triangles[at] = hit.and_then(|hit| hit.triangle).map_or(-1, |triangle| triangle as i32);
            if let Some(hit) = hit {
                (own.ids[at], own.uvs[at], own.normals[at]) = (hit.id as i32, hit.barycentrics, hit.normal);
            }
        }
    })?;
    Ok(Hits {
        distance: distance.finish(),
        id: id.finish(),
        triangle: triangle.finish(),
        uv: uv.finish(),
        normal: normal.finish(),
    })
}

pub fn occluded(world: &World, machine: Machine, arguments: [Value; 3]) -> PyResult<Py<PyAny>> {
    let (py, arrays) = (arguments[0].py(), Arrays::read(arguments)?);
    let (rays, mut blocked) = (arrays.rays()?, Output::new(py, &arrays.shape, 1)?);
    rays.share_out(py, (world, machine), blocked.values(), |caster, indices, own| {
        caster.occluded(&rays.gather(indices).0, own);
    })?;
    Ok(blocked.finish())
}
