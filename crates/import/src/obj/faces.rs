//! The `f` and `l` statements of an OBJ file.

use louver_scene::error::Result;
use louver_scene::math::NONE;

use crate::polygons::Polygons;
use crate::text::Words;

#[derive(Default)]
pub struct Faces<'a> {
    pub polygons: Polygons,
    /// The vertices of each line.
    pub lines: Vec<Vec<u32>>,
    /// Of the positions, texture coordinates and normals so far.
    pub counts: [usize; 3],
    /// For each of `counts`: the highest index that a face names, and where.
    pub highest: [Option<(u32, &'a str)>; 3],
}

impl<'a> Faces<'a> {
    /// Reads up to the next statement that is of neither a vertex nor a face, and returns its line. Vertices are only
    /// counted.
    pub fn read(&mut self, lines: &mut Words<'a>) -> Result<Option<Words<'a>>> {
        while let Some(whole) = lines.line() {
            let mut line = whole.clone();
            match line.next() {
                None => {}
                Some("v") => self.counts[0] += 1,
                Some("vt") => self.counts[1] += 1,
                Some("vn") => self.counts[2] += 1,
                Some("f" | "fo") => self.face(&mut line)?,
                Some("l") => {
                    self.polyline(&mut line);
                    return Ok(Some(whole));
                }
                Some(_) => return Ok(Some(whole)),
            }
        }
        Ok(None)
    }

    pub fn append(&mut self, later: Self) {
        let Polygons { corners, sizes, uvs, normals, .. } = &mut self.polygons;
        for (own, more) in [
            (&mut uvs.corners, later.polygons.uvs.corners),
            (&mut normals.corners, later.polygons.normals.corners),
        ] {
            if let Some(more) = more {
                let own = own.get_or_insert_default();
                own.resize(corners.len(), NONE);
                own.extend(more);
            }
        }
        corners.extend(later.polygons.corners);
        sizes.extend(later.polygons.sizes);
        for (own, other) in self.highest.iter_mut().zip(later.highest) {
            if other.map(|(index, _)| index) > own.map(|(index, _)| index) {
                *own = other;
            }
        }
        self.lines.extend(later.lines);
        self.counts = later.counts;
    }

    fn polyline(&mut self, line: &mut Words<'a>) {
        let vertices: std::result::Result<Vec<_>, _> =
            line.by_ref().map(|word| self.corner(word).map(|[position, ..]| position).ok_or(word)).collect();
        if let Err(word) = vertices {
            self.polygons.flaws.add(|| line.expected("the number of a vertex", Some(word)));
        }
        self.lines.push(vertices.unwrap_or_default());
    }

    fn face(&mut self, line: &mut Words<'a>) -> Result<()> {
        let first = self.polygons.corners.len();
        let mut unreadable = None;
        for word in line.by_ref() {
            let Some([position, uv, normal]) = self.corner(word) else {
                unreadable = Some(word);
                break;
            };
            let polygons = &mut self.polygons;
            if uv != NONE {
                polygons.uvs.set_corner(polygons.corners.len(), uv);
            }
            if normal != NONE {
                polygons.normals.set_corner(polygons.corners.len(), normal);
            }
            polygons.corners.push(position);
        }
        let size = self.polygons.corners.len() - first;
        if size < 3 || unreadable.is_some() {
            let corner =
                "a corner such as `7`, `7/3/2` or `-1//-1`, which counts from 1 or back from the latest";
            let error = || line.expected(unreadable.map_or("at least three corners", |_| corner), unreadable);
            if line.is_cut_off() {
                return Err(error());
            }
            let Polygons { corners, uvs, normals, flaws, .. } = &mut self.polygons;
            for list in [Some(corners), uvs.corners.as_mut(), normals.corners.as_mut()].into_iter().flatten()
            {
                list.truncate(first);
            }
            flaws.add(error);
            return Ok(());
        }
        self.polygons.sizes.push(size as u32);
        Ok(())
    }

    fn corner(&mut self, word: &'a str) -> Option<[u32; 3]> {
        let (mut indices, mut start) = ([NONE; 3], 0);
        // On words this short, `str::split` takes longer to set up than to search.
        for (kind, bytes) in word.as_bytes().split(|&byte| byte == b'/').enumerate() {
            let (count, part) = (*self.counts.get(kind)? as i64, &word[start..start + bytes.len()]);
            start += bytes.len() + 1;
            // Some exporters write 0 for an attribute that they lack.
            if kind > 0 && matches!(part, "" | "0") {
                continue;
            }
            let number = i64::from(part.parse::<i32>().ok()?);
            indices[kind] = u32::try_from(if number < 0 { count + number } else { number - 1 }).ok()?;
            if self.highest[kind].is_none_or(|(highest, _)| indices[kind] > highest) {
                self.highest[kind] = Some((indices[kind], part));
            }
        }
        Some(indices)
    }
}
