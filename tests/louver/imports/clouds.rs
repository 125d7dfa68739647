use std::fmt::Write as _;

use base64::Engine;
use fastrand::Rng;
use glam::DVec3;
use louver::{Options, Ray, Renderer, Scene, Simd};

use super::*;
use crate::bad_input::assert_refused;

const POINTS: [([f32; 3], [u8; 3]); 3] =
    [([0., 0., 0.], [255, 0, 0]), ([2., 0., 0.], [0, 255, 0]), ([0., 3., 1.], [0, 0, 255])];

fn rows(row: impl Fn([f32; 3], [u8; 3]) -> String) -> String {
    POINTS.map(|(position, color)| row(position, color) + "\n").concat()
}

/// Point format 2, in steps of a millimetre from `offset`.
fn las(offset: [f64; 3], is_compressed: bool) -> Vec<u8> {
    let record = |(position, color): ([f32; 3], [u8; 3])| {
        let (steps, levels) =
            (position.map(|x| (x * 1000.0) as i32), color.map(|level| u16::from(level) * 257));
        [bytemuck::bytes_of(&steps), &[0; 8], bytemuck::bytes_of(&levels)].concat()
    };
    let (mut file, records) = (vec![0; 227], POINTS.map(record).concat());
    let items =
        laz::LazVlr::from_laz_items(laz::LazItemRecordBuilder::default_for_point_format_id(2, 0).unwrap());
    if is_compressed {
        let mut data = Vec::new();
        items.write_to(&mut data).unwrap();
        file.extend(
            [&b"\0\0laszip encoded\0\0"[..], &22204u16.to_le_bytes(), &[data.len() as u8], &[0; 33], &data]
                .concat(),
        );
    }
    let (start, flag) = (file.len() as u32, u8::from(is_compressed));
    for (at, bytes) in [
        (0, &b"LASF"[..]),
        (24, &[1, 2]),
        (94, &[227]),
        (96, &start.to_le_bytes()),
        (100, &[flag]),
        (104, &[2 | flag << 7, 26, 0, 3]),
        (131, bytemuck::bytes_of(&[[0.001; 3], offset])),
    ] {
        file[at..][..bytes.len()].copy_from_slice(bytes);
    }
    let mut file = Cursor::new(file);
    file.set_position(start.into());
    match is_compressed {
        true => laz::compress_buffer(&mut file, &records, items).unwrap(),
        false => file.write_all(&records).unwrap(),
    }
    file.into_inner()
}

fn pcd(encoding: &str) -> Vec<u8> {
    let head =
        format!("# .PCD\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH 3\nHEIGHT 1\nDATA {encoding}\n");
    let words = POINTS.map(|([x, y, z], [r, g, b])| {
        [x.to_bits(), y.to_bits(), z.to_bits(), u32::from_be_bytes([0, r, g, b])]
    });
    let by_field = [0, 1, 2, 3].map(|field| words.map(|point| point[field]));
    let plain: &[u8] = bytemuck::bytes_of(&by_field);
    let body = match encoding {
        "ascii" => rows(|[x, y, z], [r, g, b]| {
            format!("{x} {y} {z} {:e}", f32::from_bits(u32::from_be_bytes([0, r, g, b])))
        })
        .into(),
        "binary" => bytemuck::bytes_of(&words).to_vec(),
        // One zero, three more by a reference to it, and the rest as it is.
        _ => [&[0; 8][..], &[0, 0, 1 << 5, 0, 31], &plain[4..36], &[11], &plain[36..]].concat(),
    };
    [head.into(), body].concat()
}

fn e57(folder: &Folder) -> Vec<u8> {
    use e57::{Record, RecordDataType, RecordName, RecordValue};
    let color = [RecordName::ColorRed, RecordName::ColorGreen, RecordName::ColorBlue]
        .map(|name| Record { name, data_type: RecordDataType::U8 });
    let prototype =
        [[Record::CARTESIAN_X_F32, Record::CARTESIAN_Y_F32, Record::CARTESIAN_Z_F32], color].concat();
    let mut file = e57::E57Writer::from_file(folder.path("made.e57"), "file").unwrap();
    let mut scan = file.add_pointcloud("scan", prototype).unwrap();
    scan.set_transform(Some(e57::Transform {
        translation: e57::Translation { x: 1.0, y: 0.0, z: 0.0 },
        ..Default::default()
    }));
    for ([x, y, z], color) in POINTS {
        scan.add_point(
            [[x - 1.0, y, z].map(RecordValue::Single), color.map(|level| RecordValue::Integer(level.into()))]
                .concat(),
        )
        .unwrap();
    }
    scan.finalize().unwrap();
    file.finalize().unwrap();
    folder.read("made.e57")
}

fn gltf() -> String {
    let numbers =
        [POINTS.map(|point| point.0), POINTS.map(|point| point.1.map(|level| f32::from(level) / 255.0))];
    let accessor = |offset| serde_json::json!({"bufferView": 0, "byteOffset": offset, "componentType": 5126, "count": 3, "type": "VEC3"});
    let data = base64::engine::general_purpose::STANDARD.encode(bytemuck::bytes_of(&numbers));
    let file = serde_json::json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"mode": 0, "attributes": {"POSITION": 0, "COLOR_0": 1}}]}],
        "accessors": [accessor(0), accessor(36)],
        "bufferViews": [{"buffer": 0, "byteLength": 72}],
        "buffers": [{"byteLength": 72, "uri": format!("data:;base64,{data}")}],
    });
    file.to_string()
}

fn ply(properties: &str, count: usize, body: &str) -> String {
    let properties: String = properties.split(' ').map(|name| format!("property float {name}\n")).collect();
    format!("ply\nformat ascii 1.0\nelement vertex {count}\n{properties}end_header\n{body}")
}

#[test]
fn every_format_gives_the_same_points() {
    let (folder, plain) = (Folder::new(), rows(|[x, y, z], [r, g, b]| format!("{x} {y} {z} {r} {g} {b}")));
    let usd = "#usda 1.0\n(metersPerUnit = 1)\ndef Points \"p\" {\npoint3f[] points = [(0,0,0), (2,0,0), (0,3,1)]\n\
        color3f[] primvars:displayColor = [(1,0,0), (0,1,0), (0,0,1)] (interpolation = \"vertex\")\n}";
    let files: [(&str, Vec<u8>); 15] = [
        ("a.xyz", plain.clone().into()),
        ("b.xyz", format!("//X,Y,Z,R,G,B\r\n{}", plain.replace(' ', ",")).into()),
        (
            "c.xyz",
            format!("X;Y;Z\n{}", rows(|[x, y, z], [r, g, b]| format!("{x},0;{y},0;{z},0;{r};{g};{b}")))
                .into(),
        ),
        (
            "a.pts",
            format!("3\n{}", rows(|[x, y, z], [r, g, b]| format!("{x} {y} {z} -{r} {r} {g} {b}"))).into(),
        ),
        ("a.obj", rows(|[x, y, z], [r, g, b]| format!("v {x} {y} {z} {r} {g} {b}")).into()),
        ("a.ply", ply("x y z red green blue", 3, &plain).into()),
        ("a.pcd", pcd("ascii")),
        ("b.pcd", pcd("binary")),
        ("c.pcd", pcd("binary_compressed")),
        ("a.las", las([0.0; 3], false)),
        ("a.laz", las([0.0; 3], true)),
        ("a.e57", e57(&folder)),
        ("a.gltf", gltf().into()),
        ("a.usda", usd.into()),
        ("a.toml", "[[shapes]]\ntype = 'points'\nfile = 'a.las'".into()),
    ];
    for (name, content) in files {
        let facts = info(folder.write(name, content), name, "--point-size 1");
        assert_eq!([&facts["scene"]["points"], &facts["scene"]["triangles"]], [3, 0], "{name}");
        assert_bounds(&facts, [[-0.5; 3], [2.5, 3.5, 1.5]], 1e-6);
        for ([x, y, _], color) in &POINTS[1..] {
            let albedo = probe(&folder, name, "albedo", [*x, *y].map(f64::from), "--point-size 1 --strict");
            assert_near(albedo, color.map(|level| f32::from(level) / 255.0), 0.05);
        }
    }
}

#[test]
fn rays_find_the_nearest_ball_on_every_instruction_set() {
    let mut random = Rng::with_seed(1);
    let mut point = || DVec3::from([0; 3].map(|_| f64::from(random.f32()) * 4.0));
    let centers: Vec<_> = (0..1001).map(|_| point()).collect();
    let radii: Vec<_> = (0..1001).map(|index| 0.02 + 0.01 * f64::from(index % 7)).collect();
    let scene =
        Scene::from_points(&Vec::from_iter(centers.iter().map(DVec3::to_array)), &radii, &[]).unwrap();
    let lines: Vec<_> = (0..2000).map(|_| (point(), (point() - 2.0).normalize())).collect();
    let rays = lines.iter().map(|(from, way)| Ray {
        origin: from.as_vec3().into(),
        direction: way.as_vec3().into(),
        reach: 99.0,
    });
    let rays: Vec<_> = rays.collect();
    for simd in Simd::available() {
        let mut options = Options::default();
        options.simd = Some(simd);
        let (renderer, mut hits) = (Renderer::new(&options).unwrap(), vec![None; rays.len()]);
        renderer.intersect(&renderer.build(&scene).unwrap(), &rays, &mut hits).unwrap();
        for (&(from, way), hit) in lines.iter().zip(&hits) {
            let roots = centers.iter().zip(&radii).flat_map(|(center, radius)| {
                let half_chord = (radius * radius - (center - from).reject_from(way).length_squared()).sqrt();
                [-half_chord, half_chord].map(|step| (center - from).dot(way) + step)
            });
            let expected = roots.filter(|&t| t > 0.0).fold(99.0, f64::min);
            assert!((hit.map_or(99.0, |hit| f64::from(hit.distance)) - expected).abs() < 1e-3, "{simd}");
        }
        assert!(hits.iter().flatten().count() > 300);
    }
}

/// A square of side 1 in the plane z = 0, with `more` after each point.
fn grid(side: u32, more: &str) -> String {
    let place = |step: u32| f64::from(step) / f64::from(side);
    (0..side * side).map(|at| format!("{} {} 0 {more}\n", place(at % side), place(at / side))).collect()
}

#[test]
fn the_spacing_closes_a_surface_and_no_more() {
    let folder = Folder::new();
    let view = "--eye 0.5,0.5,5 --look-at 0.5,0.5,0 --up y --ortho 0.9 --aov depth=depth.pfm --spp 1";
    // Balls bulge by their radius, and disks lie flat.
    for (side, normal, bulge) in [(40, "", 1.0 / 40.0), (160, "", 1.0 / 160.0), (40, "0 0 1", 1e-5)] {
        folder.write("a.xyz", grid(side, normal)).render("a.xyz", view);
        let depths = Picture::from_pfm(&folder.read("depth.pfm")).pixels;
        assert!(
            depths.iter().all(|depth| (5.0 - 1.5 * bulge..5.0 + 1e-5).contains(&depth[0])),
            "{side} {normal}"
        );
    }
}

#[test]
fn disks_that_overlap_do_not_shade_each_other() {
    let folder = Folder::new();
    let view = "--eye 0.5,0.5,5 --look-at 0.5,0.5,0 --up y --ortho 0.5 --integrator path --size 4 --spp 256 --env 1,1,1";
    folder.write("a.xyz", grid(40, "0 0 -1")).write("a.obj", "v -9 -9 0\nv 9 -9 0\nv 0 9 0\nf 1 2 3");
    let [disks, sheet] = ["a.xyz", "a.obj"].map(|file| crate::path::mean(&folder.render(file, view)));
    assert_near(disks, sheet, 0.005);
}

#[test]
fn map_coordinates_keep_their_millimetres() {
    let folder = Folder::new();
    folder.write("a.las", las([512_345.678, 5_412_345.678, 0.0], false));
    for (x, is_hit) in [(512_347.678, true), (512_347.679_5, false)] {
        assert_eq!(probe(&folder, "a.las", "id", [x, 5_412_345.678], "--point-size 0.002")[0] > 0.0, is_hit);
    }
    assert_eq!(info(&folder, "a.las", "")["camera"]["up"], serde_json::json!([0.0, 0.0, 1.0]));
}

#[test]
fn intensity_or_else_height_gives_a_colour() {
    let folder = Folder::new();
    let albedos = |content: &str| {
        [0.0, 2.0].map(|x| probe(folder.write("a.xyz", content), "a.xyz", "albedo", [x, 0.0], ""))
    };
    let [dim, bright] = albedos("0 0 1 -500\n2 0 0 900");
    assert!(dim[0] == dim[2] && dim[0] < 0.1 && bright[0] == bright[2] && bright[0] > 0.7);
    let [low, high] = albedos("0 0 0\n2 0 1");
    assert!(low[2] > low[1] && high[1] > 0.7 && high[2] < 0.1);
}

#[test]
fn splats_are_points_without_the_faint_ones() {
    let folder = Folder::new();
    folder.write(
        "a.ply",
        ply("x y z f_dc_0 f_dc_1 f_dc_2 opacity", 2, "0 0 0 1.7725 0 -9 3\n0 0 5 0 0 0 -6\n"),
    );
    assert_eq!(
        folder.run("info", "a.ply", "--json").exits(0, &["Gaussian splats"]).json()["scene"]["points"],
        1
    );
    assert_near(probe(&folder, "a.ply", "albedo", [0.0; 2], ""), [1.0, 0.214, 0.0], 0.05);
}

#[test]
fn strays_neither_swell_nor_shrink_the_subject() {
    let (folder, mut random, mut cloud) = (Folder::new(), Rng::with_seed(3), grid(100, ""));
    (0..70).for_each(|_| writeln!(cloud, "{} {} {}", random.i8(..), random.i8(..), random.i8(..)).unwrap());
    folder
        .write("a.xyz", cloud)
        .run("render", "a.xyz", "--size 32 --spp 1 -o a.png --aov id=id.pfm")
        .exits(0, &["stray points"]);
    assert!((0.1..0.6).contains(&Picture::from_pfm(&folder.read("id.pfm")).coverage()));
}

#[test]
fn a_cut_removes_points() {
    let folder = Folder::new();
    folder.write("a.xyz", grid(10, ""));
    folder.render("a.xyz", "--clip 1,0,0,0.25 --stats stats.json");
    assert_eq!(folder.json("stats.json")["scene"]["points"], 30);
}

#[test]
fn a_bad_cloud_is_refused_with_its_cause() {
    let cut = |bytes: Vec<u8>, by: usize| bytes[..bytes.len() - by].to_vec();
    assert_refused("a.las", cut(las([0.0; 3], false), 1), &["truncated", "3 points"]);
    assert_refused("a.laz", cut(las([0.0; 3], true), 40), &["decompress"]);
    assert_refused("a.las", las([1e13; 3], false), &["past the limit"]);
    assert_refused("a.e57", cut(e57(&Folder::new()), 1024), &[]);
    for encoding in ["binary", "binary_compressed"] {
        assert_refused("a.pcd", cut(pcd(encoding), 1), &["truncated"]);
    }
    assert_refused("a.pcd", "FIELDS x\nSIZE 4\nTYPE F\nPOINTS 999999999\nDATA ascii", &["limit", "points"]);
    assert_refused("a.xyz", "2\nwater\nO 0 0 0\nH 0 0 1", &["no point cloud"]);
    let folder = Folder::new();
    folder
        .write("a.xyz", "0 0 0\n1 1\n1 1 1")
        .run("info", "a.xyz", "")
        .exits(0, &["a.xyz:2", "three numbers"]);
    folder.write("a.toml", "materials.lamp = { type = 'pbr', emission = 1 }\n[[shapes]]\ntype = 'points'\nfile = 'a.xyz'\nmaterial = 'lamp'");
    folder.run("render", "a.toml", "").exits(3, &["points cannot have a material that emits"]);
}
