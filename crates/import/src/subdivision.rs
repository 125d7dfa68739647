//! Catmull and Clark's subdivision (1978), with the semi-sharp creases of DeRose, Kass and Truong (1998).

use std::collections::HashMap;

use glam::DVec3;

/// From here on, a crease never softens.
const INFINITELY_SHARP: f32 = 10.0;

/// Faces with at least three corners, each below `vertices`.
#[derive(Clone, Default)]
pub struct Cage {
    pub vertices: usize,
    pub sizes: Vec<u32>,
    pub corners: Vec<u32>,
    /// The sharpness of edges, by their lower and their higher vertex; and that of vertices.
    pub creases: HashMap<[u32; 2], f32>,
    pub sharp_vertices: HashMap<u32, f32>,
    /// Whether a vertex of only one face stays where it is.
    pub pins_corners: bool,
    /// Whether nothing moves at all.
    pub is_bilinear: bool,
}

/// For each new vertex, the old ones that it blends and their weights. One may come several times.
#[derive(Default)]
pub struct Stencils {
    ends: Vec<usize>,
    terms: Vec<(u32, f32)>,
}

impl Stencils {
    pub fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.ends.iter().scan(0, |start, &end| Some(&self.terms[std::mem::replace(start, end)..end]))
    }

    pub fn apply(&self, values: &[DVec3]) -> Vec<DVec3> {
        // Measured from the first, so that weights which do not quite add up to 1 move nothing far from zero.
        let blend = |row: &[(u32, f32)]| {
            let first = values[row[0].0 as usize];
            first
                + row
                    .iter()
                    .map(|&(old, weight)| (values[old as usize] - first) * f64::from(weight))
                    .sum::<DVec3>()
        };
        self.rows().map(blend).collect()
    }

    fn add(&mut self, vertices: &[u32], total: f32) {
        if total > 0.0 {
            self.terms.extend(vertices.iter().map(|&vertex| (vertex, total / vertices.len() as f32)));
        }
    }

    fn end_row(&mut self) {
        self.ends.push(self.terms.len());
    }
}

pub fn edge_key(a: u32, b: u32) -> [u32; 2] {
    [a.min(b), a.max(b)]
}

struct Edge {
    ends: [u32; 2],
    /// The first two of `face_count`.
    faces: [usize; 2],
    face_count: u32,
    sharpness: f32,
}

fn softened(sharpness: f32) -> f32 {
    if sharpness >= INFINITELY_SHARP { sharpness } else { (sharpness - 1.0).max(0.0) }
}

impl Cage {
    /// Each corner becomes a quad, in order. The new vertices are those of the old ones, the edges, then the faces.
    pub fn refine(&self) -> (Self, Stencils) {
        let mut rest = &self.corners[..];
        let faces: Vec<_> = self.sizes.iter().filter_map(|&size| rest.split_off(..size as usize)).collect();
        let (mut known, mut edges, mut corner_edges) = (HashMap::new(), Vec::new(), Vec::new());
        let mut around = vec![(Vec::new(), Vec::new()); self.vertices];
        for (index, face) in faces.iter().enumerate() {
            for (&from, &to) in face.iter().zip(face.iter().cycle().skip(1)) {
                let ends = edge_key(from, to);
                let edge = *known.entry(ends).or_insert_with(|| {
                    ends.iter().for_each(|&end| around[end as usize].0.push(edges.len()));
                    let sharpness = self.creases.get(&ends).copied().unwrap_or(0.0);
                    edges.push(Edge { ends, faces: [index; 2], face_count: 0, sharpness });
                    edges.len() - 1
                });
                (edges[edge].faces[1], edges[edge].face_count) = (index, edges[edge].face_count + 1);
                corner_edges.push(edge);
                around[from as usize].1.push(index);
            }
        }
        for edge in edges.iter_mut().filter(|edge| edge.face_count != 2 || self.is_bilinear) {
            edge.sharpness = INFINITELY_SHARP;
        }

        let mut stencils = Stencils::default();
        for (vertex, (own_edges, own_faces)) in (0..).zip(&around) {
            let own_edges: Vec<_> = own_edges.iter().map(|&edge| &edges[edge]).collect();
            let own_faces: Vec<_> = own_faces.iter().map(|&face| faces[face]).collect();
            self.move_vertex(vertex, &own_edges, &own_faces, &mut stencils);
            stencils.end_row();
        }
        for edge in &edges {
            let smooth = (1.0 - edge.sharpness).clamp(0.0, 1.0);
            stencils.add(&edge.ends, 1.0 - smooth / 2.0);
            edge.faces.iter().for_each(|&face| stencils.add(faces[face], smooth / 4.0));
            stencils.end_row();
        }
        for face in &faces {
            stencils.add(face, 1.0);
            stencils.end_row();
        }

        let (of_edge, mut corners, mut first) = (|edge: usize| (self.vertices + edge) as u32, Vec::new(), 0);
        for (index, face) in faces.iter().enumerate() {
            let (own, middle) = (&corner_edges[first..first + face.len()], of_edge(edges.len() + index));
            for (at, &vertex) in face.iter().enumerate() {
                corners.extend([
                    vertex,
                    of_edge(own[at]),
                    middle,
                    of_edge(own[(at + face.len() - 1) % face.len()]),
                ]);
            }
            first += face.len();
        }
        let halves = |(ends, &sharpness): (&[u32; 2], &f32)| {
            let middle = of_edge(*known.get(ends).filter(|_| softened(sharpness) > 0.0)?);
            Some(ends.map(|end| (edge_key(end, middle), softened(sharpness))))
        };
        let refined = Self {
            vertices: stencils.ends.len(),
            sizes: vec![4; self.corners.len()],
            corners,
            creases: self.creases.iter().filter_map(halves).flatten().collect(),
            sharp_vertices: self
                .sharp_vertices
                .iter()
                .map(|(&vertex, &own)| (vertex, softened(own)))
                .collect(),
            ..*self
        };
        (refined, stencils)
    }

    /// Where a crease runs out at this level, the rules before and after are blended.
    fn move_vertex(&self, vertex: u32, edges: &[&Edge], faces: &[&[u32]], stencils: &mut Stencils) {
        let is_pinned = self.is_bilinear || faces.is_empty() || (self.pins_corners && faces.len() == 1);
        let own = if is_pinned {
            INFINITELY_SHARP
        } else {
            self.sharp_vertices.get(&vertex).copied().unwrap_or(0.0)
        };
        let other_end = |edge: &&Edge| edge.ends[usize::from(edge.ends[0] == vertex)];
        let mut add_rule = |least: f32, weight: f32| {
            let sharp: Vec<_> = edges.iter().filter(|edge| edge.sharpness > least).map(other_end).collect();
            let valence = edges.len() as f32;
            match sharp.len() {
                count if count > 2 || own > least => stencils.add(&[vertex], weight),
                2 => {
                    stencils.add(&[vertex], 0.75 * weight);
                    stencils.add(&sharp, 0.25 * weight);
                }
                _ => {
                    stencils.add(&[vertex], weight * (1.0 - 2.0 / valence).max(0.0));
                    stencils.add(&Vec::from_iter(edges.iter().map(other_end)), weight / valence);
                    faces.iter().for_each(|face| stencils.add(face, weight / valence / faces.len() as f32));
                }
            }
        };
        let fading =
            edges.iter().map(|edge| edge.sharpness).chain([own]).filter(|&own| own > 0.0 && own <= 1.0);
        let (sum, count) = fading.fold((0.0, 0.0), |(sum, count), own| (sum + own, count + 1.0));
        let before = if count > 0.0 { sum / count } else { 1.0 };
        add_rule(0.0, before);
        add_rule(1.0, 1.0 - before);
    }
}
