//! Each limit of docs/limits.md, just past its edge. Memory is capped, so a refusal that comes late fails.

use std::io::Write;
use std::process::Command;

use serde_json::{Value, json};

use crate::gltf::Model;
use crate::support::{Folder, TRIANGLE_OBJ};

const CAP_KIB: usize = 2 << 20;

#[track_caller]
fn assert_names(folder: &Folder, arguments: &str, code: i32, limit: &str) {
    let output = Command::new("sh")
        .args([
            "-c",
            &format!("ulimit -v {CAP_KIB} && exec \"$0\" {arguments}"),
            env!("CARGO_BIN_EXE_louver"),
        ])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(code), "{arguments}: {said}");
    assert!(said.contains(limit), "{arguments}: no {limit:?} in:\n{said}");
}

/// Each thread takes address space, so there are only two.
#[track_caller]
fn refuses_in(folder: &Folder, name: &str, content: impl AsRef<[u8]>, limit: &str) {
    assert_names(folder.write(name, content), &format!("render {name} --threads 2"), 3, limit);
}

#[track_caller]
fn refuses(name: &str, content: impl AsRef<[u8]>, limit: &str) {
    refuses_in(Folder::new().write("t.obj", TRIANGLE_OBJ), name, content, limit);
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn of_flags() {
    let folder = Folder::new();
    folder.write("t.obj", TRIANGLE_OBJ);
    let rows = format!("sweep t.obj --threads 1 --band-height {}1", "1,".repeat(4096));
    for (arguments, limit) in [
        ("render t.obj --size 65536x1", "65535"),
        ("render t.obj --size 16384x16385", "268435456"),
        ("render t.obj --spp 65537", "65536"),
        ("render t.obj --bounces 257", "256"),
        ("render t.obj --threads 4097", "4096"),
        ("render t.obj --eye 1.000001e12,0,0", "to 1000000000000"),
        ("render t.obj --env 1.00001e12,0,0", "1e12"),
        ("render t.obj --exposure 64.01", "to 64"),
        ("render t.obj --blur 1000.01", "to 1000"),
        ("render t.obj --time 1000000001", "1000000000"),
        ("render t.obj --time-limit 1000000001", "1000000000"),
        ("render t.obj --frames 0-1000000", "1000000 frames"),
        ("render t.obj --frames 0-1 --fps 1000001", "to 1000000"),
        ("render t.obj --turntable 1000001", "=1000000"),
        ("batch t.obj --out-dir out --views 1000001", "=1000000"),
        ("render t.obj --shard 0/1048577", "1048576"),
        (&rows, "4096"),
        ("sweep t.obj --runs 100001", "=100000"),
        ("profile t.obj --samples 1000001", "=1000000"),
    ] {
        assert_names(&folder, arguments, 2, limit);
    }
}

#[test]
fn of_scene_files() {
    let mesh = |keys: &str| format!("[[shapes]]\ntype = \"mesh\"\nfile = \"t.obj\"\n{keys}\n");
    for (scene, limit) in [
        ("render.size = [65536, 1]".into(), "limit of 1 to 65535"),
        ("render.size = [16384, 16385]".into(), "268435456 pixels"),
        ("render.spp = 65537".into(), "limit of 1 to 65536"),
        ("render.bounces = 257".into(), "limit of 0 to 256"),
        ("output.exposure = 64.01".into(), "limit of -64 to 64"),
        ("output.blur = 1000.01".into(), "limit of 0 to 1000"),
        ("world.background = 1.000001e12".into(), "limit of 0 to 1e12"),
        (mesh("translate = [1e12, 0, 0]"), "limit of ±1e12"),
        (mesh("repeat = [{ count = 8388608 }]").repeat(2) + &mesh(""), "limit of 16777216 shapes"),
        (format!("a = {}{}", "[".repeat(81), "]".repeat(81)), "limit of 80 levels"),
    ] {
        refuses("a.toml", scene, limit);
    }
}

#[test]
fn of_meshes() {
    refuses("a.obj", format!("{TRIANGLE_OBJ}f 1 {}", "1 2 3 ".repeat(21_845)), "limit of 65535 corners");
    refuses("a.obj", "v 0 0 1.000001e12", "limit");
    refuses("a.nff", "p 65536", "limit of 3 to 65535");

    // The body is a hole in the file, which takes no room on the disk.
    let (folder, faces) = (Folder::new(), (1 << 29) + 1);
    let header = format!(
        "ply\nformat binary_little_endian 1.0\nelement face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    );
    let file = std::fs::File::options().write(true).open(folder.write("a.ply", &header).path("a.ply"));
    file.unwrap().set_len(header.len() as u64 + faces).unwrap();
    assert_names(&folder, "render a.ply --threads 2", 3, "limit of 536870912 triangles");
}

#[test]
fn of_textures() {
    let folder = Folder::new();
    folder.write("t.obj", format!("mtllib a.mtl\n{TRIANGLE_OBJ}"));
    for header in ["P6 16384 16385 255 ", "PF 16384 16385 -1 ", "#?RADIANCE\n\n-Y 16385 +X 16384\n"] {
        refuses_in(
            folder.write("big.ppm", header),
            "a.toml",
            "world.environment = \"big.ppm\"",
            "268435456 pixels",
        );
    }
    assert_names(
        folder.write("big.ppm", "P6 16384 16385 255 "),
        "compare big.ppm big.ppm",
        3,
        "268435456 pixels",
    );

    // Sixteen of a gibibyte each, and one texel more.
    let (headers, limit) =
        (["P6 16384 16384 255 ", "P6 1 1 255 abc"], "limit of 17179869184 bytes of textures");
    (0..17).for_each(|i| _ = folder.write(&format!("{i}.ppm"), headers[i / 16]));
    let toml =
        numbered(17, |i| format!("materials.m{i} = {{ type = \"pbr\", textures.normal = \"{i}.ppm\" }}\n"));
    refuses_in(&folder, "a.toml", toml, limit);
    folder.write("a.mtl", numbered(17, |i| format!("newmtl m{i}\nmap_Kd {i}.ppm\n")));
    assert_names(&folder, "render t.obj --threads 2", 3, limit);
    let pbrt = numbered(17, |i| {
        format!("Texture \"t{i}\" \"float\" \"imagemap\" \"string filename\" \"{i}.ppm\"\n")
    });
    refuses_in(&folder, "a.pbrt", format!("WorldBegin {pbrt}"), limit);
    let model = (0..17).fold(Model::square(), |model, i| {
        model
            .with(
                &format!("meshes/0/primitives/{i}"),
                json!({ "attributes": { "POSITION": 0 }, "material": i }),
            )
            .with(&format!("materials/{i}"), json!({ "normalTexture": { "index": i } }))
            .with(&format!("textures/{i}/source"), i.into())
            .with(&format!("images/{i}/uri"), format!("{i}.ppm").into())
    });
    refuses_in(&folder, "a.glb", model.glb(), limit);
}

#[test]
fn a_picture_within_the_limit_that_memory_cannot_hold_is_an_error() {
    let (folder, header) = (Folder::new(), "#?RADIANCE\n\n-Y 16384 +X 16384\n");
    folder.write("big.hdr", header).write("a.toml", "world.environment = \"big.hdr\"");
    assert_names(&folder, "render a.toml --threads 2", 4, "big.hdr: out of memory");
}

#[test]
fn of_gltf() {
    let refuses = |model: Model, limit| refuses("a.glb", model.glb(), limit);
    let zeros = |kind, count: usize| json!({ "componentType": 5126, "type": kind, "count": count });
    let times = |count: usize, item: Value| Value::from(vec![item; count]);
    let with_zeros = |kind, count| Model::square().with("accessors/3", zeros(kind, count));

    let chain = (1..=4096).map(|next| json!({ "children": [next] })).chain([json!({ "mesh": 0 })]);
    refuses(Model::square().with("nodes", chain.collect()), "limit of 4096 nodes");
    refuses(Model::square().with("accessors/0", zeros("VEC3", (1 << 24) + 1)), "limit of 16777216 elements");
    refuses(Model::square().with("nodes/0/translation", json!([1e12, 0, 0])), "limit of ±1e12");
    refuses(
        Model::square().with("extras", (0..127).fold(json!(0), |inner, _| json!([inner]))),
        "limit of 127 levels",
    );

    let packed = |count: usize| json!({ "extensions": { "EXT_meshopt_compression": { "count": count, "byteStride": 4 } } });
    refuses(
        Model::square().with("bufferViews/0", packed(1 << 32)).with("bufferViews/1", packed(1)),
        "limit of 17179869184 decompressed bytes",
    );

    let primitive = |accessor: usize| json!({ "attributes": { "POSITION": accessor } });
    let model = with_zeros("VEC3", 1 << 24).with("meshes/0/primitives", times(32, primitive(3)));
    refuses(model.with("meshes/0/primitives/32", primitive(0)), "limit of 536870912 triangles");

    let copies =
        json!({ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "SCALE": 3 } } } });
    let model = with_zeros("VEC3", 1 << 23).with("nodes", times(2, copies));
    refuses(model.with("nodes/2/mesh", 0.into()), "limit of 16777216 shapes");

    let model = Model::square().with("skins/0/joints", times(4097, 0.into()));
    refuses(model.with("nodes", times(4096, json!({ "mesh": 0, "skin": 0 }))), "limit of 16777216 joints");
    let model = (0..17).fold(with_zeros("VEC4", 4), |model, set| {
        let attribute = |name| format!("meshes/0/primitives/0/attributes/{name}_{set}");
        model.with(&attribute("JOINTS"), 3.into()).with(&attribute("WEIGHTS"), 3.into())
    });
    refuses(model.with("skins/0/joints", json!([0])).with("nodes/0/skin", 0.into()), "limit of 64 joints");

    let model = Model::square().with("meshes/0/weights", times(16_385, 0.into()));
    refuses(model.with("nodes", times(16_384, json!({ "mesh": 0 }))), "limit of 268435456 morph weights");
    let channel = |node: usize| json!({ "sampler": 0, "target": { "node": node, "path": "weights" } });
    let animation = json!({ "samplers": [{ "input": 3, "output": 3 }], "channels": (0..17).map(channel).collect::<Value>() });
    let model = with_zeros("SCALAR", 15_790_321).with("nodes", times(17, json!({ "mesh": 0 })));
    refuses(model.with("animations/0", animation), "limit of 268435456 animated numbers");
}

#[test]
fn of_pbrt() {
    let surface = |levels: u32, faces: usize| {
        let indices = "0 1 2 ".repeat(faces);
        format!(
            "Shape \"loopsubdiv\" \"integer levels\" {levels} \"point3 P\" [0 0 0 1 0 0 0 1 0] \"integer indices\" [{indices}]\n"
        )
    };
    let spheres = format!("ObjectBegin \"o\" {} ObjectEnd", "Shape \"sphere\"\n".repeat(4096));
    let scaled = |i| format!("Texture \"t{i}\" \"float\" \"scale\" \"texture tex\" \"t{}\"\n", i + 1);
    let chain = numbered(64, scaled)
        + "Texture \"t64\" \"float\" \"constant\" Shape \"disk\" \"texture alpha\" \"t0\"";
    for (world, limit) in [
        ("AttributeBegin\n".repeat(4097), "limit of 4096 levels"),
        (surface(8, 1025), "limit of 67108864 triangles"),
        (surface(13, 1).repeat(8) + &surface(0, 1), "limit of 536870912 triangles"),
        (
            numbered(32_769, |i| format!("Shape \"sphere\" \"float zmax\" 0.{i:05}\n")),
            "limit of 536870912 triangles",
        ),
        (
            format!("Shape \"disk\" {spheres} {}", "ObjectInstance \"o\"\n".repeat(4096)),
            "limit of 16777216 shapes",
        ),
        (chain, "limit of 64 deep"),
        (format!("Shape \"disk\" {}", "\"float a\" 1 ".repeat(257)), "limit of 256 parameters"),
        (numbered(257, |i| format!("Attribute \"shape\" \"float a{i}\" 1\n")), "limit of 256 parameters"),
        ("LightSource \"point\" \"float scale\" 1e12 \"rgb I\" [1 1 1.001]".into(), "limit of 1e12"),
    ] {
        refuses("a.pbrt", format!("WorldBegin\n{world}"), limit);
    }
}

#[test]
fn of_what_pbrt_includes_and_unpacks() {
    let folder = Folder::new();
    (1..=64).for_each(|i| _ = folder.write(&format!("{i}.pbrt"), format!("Include \"{}.pbrt\"", i + 1)));
    refuses_in(folder.write("65.pbrt", ""), "a.pbrt", "Include \"1.pbrt\"", "limit of 64 deep");
    refuses_in(&folder, "a.pbrt", "Include \"65.pbrt\"\n".repeat(65_537), "65536 in all");
    let again = "Include \"long.pbrt\"\n".repeat(1026);
    refuses_in(folder.write("long.pbrt", "#".repeat(1 << 20)), "a.pbrt", again, "limit of 1073741824 bytes");

    let packed = |len: usize| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&vec![b' '; len]).and_then(|()| encoder.finish()).unwrap()
    };
    refuses("a.pbrt.gz", [packed(1 << 20).repeat(128), packed(1)].concat(), "limit of 134217728 bytes");
}
