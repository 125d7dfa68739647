//! Textures in UDIM tiles: a file for each square of texture space, numbered from 1001 in rows of ten.

use glam::Vec4;
use louver_scene::picture::{Texels, Texture};

/// What Mari, Blender and Houdini put in a name for the number of the tile.
const TOKENS: [&str; 3] = ["<UDIM>", "<udim>", "%(UDIM)d"];
/// For `u1_v1`, as Mudbox numbers them.
const UV_TILE: &str = "<UVTILE>";
const COLUMNS: u32 = 10;
const ROWS: u32 = 10;
const ABSENT: Vec4 = Vec4::new(0.5, 0.5, 0.5, 1.0);

/// The column, the row and the name of each tile that `name` may stand for. None for a plain name.
pub fn names(name: &str) -> impl Iterator<Item = ([u32; 2], String)> {
    let token = TOKENS.into_iter().chain([UV_TILE]).find(|token| name.contains(token));
    token.into_iter().flat_map(move |token| {
        (0..COLUMNS * ROWS).map(move |tile| {
            let [u, v] = [tile % COLUMNS, tile / COLUMNS];
            let label =
                if token == UV_TILE { format!("u{}_v{}", u + 1, v + 1) } else { (1001 + tile).to_string() };
            ([u, v], name.replace(token, &label))
        })
    })
}

/// Tiles side by side in one picture, each at the size of the largest.
pub struct Atlas<'a> {
    tiles: &'a [([u32; 2], &'a Texture)],
    grid: [u32; 2],
    tile_size: [u32; 2],
}

impl<'a> Atlas<'a> {
    /// `tiles` must not be empty.
    pub fn new(tiles: &'a [([u32; 2], &'a Texture)]) -> Self {
        let greater = |a: [u32; 2], b: [u32; 2]| [a[0].max(b[0]), a[1].max(b[1])];
        let grid = tiles.iter().map(|(place, _)| place.map(|at| at + 1)).fold([1; 2], greater);
        Self { tiles, grid, tile_size: tiles.iter().map(|(_, tile)| tile.size).fold([1; 2], greater) }
    }

    pub fn pixels(&self) -> usize {
        self.grid.iter().chain(&self.tile_size).map(|&factor| factor as usize).product()
    }

    pub fn bytes(&self) -> usize {
        self.pixels() * texel_bytes(self.deepest())
    }

    fn deepest(&self) -> &Texture {
        self.tiles
            .iter()
            .map(|&(_, tile)| tile)
            .max_by_key(|tile| texel_bytes(tile))
            .unwrap_or(self.tiles[0].1)
    }

    pub fn stitch(&self) -> Texture {
        let ([width, height], [columns, rows], like) = (self.tile_size, self.grid, &self.deepest().texels);
        let mut by_place = vec![None; (columns * rows) as usize];
        for &([u, v], tile) in self.tiles {
            by_place[((rows - 1 - v) * columns + u) as usize] = Some(tile);
        }
        let texel = |index: usize| {
            let (x, y) = (index as u32 % (columns * width), index as u32 / (columns * width));
            let Some(tile) = by_place[(y / height * columns + x / width) as usize] else { return ABSENT };
            let scaled = |at: u32, side: u32, axis: usize| {
                (at % side) as usize * tile.size[axis] as usize / side as usize
            };
            let index = scaled(y, height, 1) * tile.size[0] as usize + scaled(x, width, 0);
            if matches!(like, Texels::Linear(_)) { tile.color(index) } else { tile.texel(index) }
        };
        Texture { tiles: self.grid, ..Texture::from_fn([columns * width, rows * height], like, texel) }
    }
}

fn texel_bytes(texture: &Texture) -> usize {
    texture.bytes() / (texture.size[0] as usize * texture.size[1] as usize)
}
