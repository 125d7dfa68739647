//! Cuts a polygon into triangles.

use glam::DVec3;

/// Appends `points.len() - 2` triangles of indices into `points`, wound as the polygon is.
pub fn triangulate(points: &[DVec3], triangles: &mut Vec<[u32; 3]>) {
    let count = points.len() as u32;
    let offset = |i: u32| points[i as usize] - points[0];
    let fan_normals = || (1..count - 1).map(|i| offset(i).cross(offset(i + 1)));
    let normal = fan_normals().sum::<DVec3>().normalize_or_zero();
    if normal == DVec3::ZERO || fan_normals().all(|part| part.dot(normal) >= 0.0) {
        triangles.extend((1..count - 1).map(|i| [0, i, i + 1]));
        return;
    }

    let (u, v) = normal.any_orthonormal_pair();
    let mut ears: Vec<u32> = Vec::new();
    earcut::Earcut::new().earcut((0..count).map(|i| [offset(i).dot(u), offset(i).dot(v)]), &[], &mut ears);
    let wound = ears.as_chunks().0.iter().map(|&[a, b, c]| {
        let agrees = (offset(b) - offset(a)).cross(offset(c) - offset(a)).dot(normal) >= 0.0;
        if agrees { [a, b, c] } else { [a, c, b] }
    });
    // Ear clipping drops triangles that have no area, but they count.
    triangles.extend(wound.chain(std::iter::repeat([0; 3])).take(count as usize - 2));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn star_shaped_polygons_keep_their_area_and_winding() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let normal = DVec3::from([(); 3].map(|()| random.f64() - 0.5)).normalize();
            let (u, v) = normal.any_orthonormal_pair();
            let count = random.usize(4..40);
            let points: Vec<DVec3> = (0..count)
                .map(|i| {
                    let (sin, cos) = (i as f64 / count as f64 * std::f64::consts::TAU).sin_cos();
                    (u * cos + v * sin) * (0.05 + random.f64())
                })
                .collect();
            let area: f64 = (0..count).map(|i| points[i].cross(points[(i + 1) % count]).dot(normal)).sum();

            let mut triangles = Vec::new();
            triangulate(&points, &mut triangles);
            assert_eq!(triangles.len(), count - 2);
            let areas = triangles.iter().map(|triangle| {
                let [a, b, c] = triangle.map(|i| points[i as usize]);
                (b - a).cross(c - a).dot(normal)
            });
            assert!(areas.clone().all(|part| part * area >= 0.0));
            assert!((areas.sum::<f64>() - area).abs() < 1e-9);
        }
    }
}
