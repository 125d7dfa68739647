//! Large inputs, under caps on memory and on processor time.

use std::io::Write;
use std::process::Command;

use super::*;
use crate::support::{Outcome, TRIANGLE_OBJ, ball_obj};

/// `limit` is for `ulimit`.
fn capped(folder: &Folder, limit: &str, arguments: &str) -> Outcome {
    let script = format!("ulimit {limit} && exec \"$0\" {arguments} --threads 2");
    let mut command = Command::new("sh");
    // Each of glibc's arenas would take 64 MiB of addresses.
    command.args(["-c", &script, env!("CARGO_BIN_EXE_louver")]).env("MALLOC_ARENA_MAX", "1");
    Outcome::of(command.current_dir(folder.path("")))
}

fn mebibytes(count: usize) -> String {
    format!("-v {}", count << 10)
}

/// Zeros after `head`, which take no room on the disk.
fn sparse(folder: &Folder, name: &str, head: &[u8], bytes: u64) {
    std::fs::File::options()
        .write(true)
        .open(folder.write(name, head).path(name))
        .unwrap()
        .set_len(bytes)
        .unwrap();
}

#[test]
fn a_large_file_of_another_kind_is_not_read() {
    let folder = Folder::new();
    for (name, head) in [
        ("a.png", &b"PK"[..]),
        ("a.jpg", b""),
        ("b.jpg", b"\xff\xd8\xff\xc0"),
        ("a.hdr", b"#?RADIANCE"),
        ("a.tga", b""),
    ] {
        sparse(&folder, name, head, 2 << 30);
        folder.write_quad("m", &format!("map_Kd {name}"));
        let said = capped(&folder, &mebibytes(256), "render m.obj --size 4x4")
            .exits(0, &[name, "plain colour"])
            .stderr;
        assert!(!said.contains("memory") && !said.contains("allocate"), "{said}");
    }
    folder.write("library.obj", format!("mtllib a.png\n{TRIANGLE_OBJ}"));
    folder.write("mesh.pbrt", r#"WorldBegin Shape "plymesh" "string filename" "a.png""#);
    for (scene, saying) in [("library.obj", "not a text file"), ("mesh.pbrt", "not a PLY file")] {
        capped(&folder, &mebibytes(256), &format!("render {scene}")).exits(3, &["a.png", saying]);
    }
}

#[test]
fn a_texture_is_held_once_and_a_lack_of_memory_is_the_machines() {
    const SIDE: usize = 8192;
    let folder = Folder::new();
    sparse(&folder, "a.ppm", b"P6\n8192 8192\n255\n", 17 + 3 * (SIDE * SIDE) as u64);
    sparse(&folder, "a.pfm", b"PF\n4096 4096\n-1.0\n", 18 + 3 * (SIDE * SIDE) as u64);
    let mut png =
        png::Encoder::new(std::fs::File::create(folder.path("a.png")).unwrap(), SIDE as u32, SIDE as u32 / 2);
    png.set_color(png::ColorType::Rgb);
    png.set_depth(png::BitDepth::Sixteen);
    png.set_compression(png::Compression::Fastest);
    let mut rows = png.write_header().unwrap().into_stream_writer().unwrap();
    (0..SIDE / 2).for_each(|_| rows.write_all(&[0; 6 * SIDE]).unwrap());
    rows.finish().unwrap();

    // Each has 256 MiB of texels, and louver itself takes under 100 MiB of addresses.
    for name in ["a.ppm", "a.pfm", "a.png"] {
        folder.write_quad("m", &format!("map_Kd {name}\nmap_Ke ./{name}"));
        capped(&folder, &mebibytes(400), "render m.obj --size 4x4 --strict").ok();
        capped(&folder, &mebibytes(250), "render m.obj --size 4x4").exits(4, &[name, "out of memory"]);
    }
    capped(&folder, &mebibytes(250), "batch m.obj --out-dir set").exits(6, &["out of memory"]);
    assert_eq!(folder.json("set/manifest.json")["models"][0]["reason"], "device");
}

#[test]
fn any_allocation_that_fails_is_the_machines() {
    let folder = Folder::new();
    let repeat = "repeat = [{ count = 16000000, translate = [3, 0, 0] }]";
    folder
        .write("t.obj", TRIANGLE_OBJ)
        .write("s.toml", format!("[[shapes]]\ntype = 'mesh'\nfile = 't.obj'\n{repeat}"));
    capped(&folder, &mebibytes(250), "render s.toml").exits(4, &["error: out of memory"]);
    let said = capped(&folder, &mebibytes(250), "render s.toml --progress json").exits(4, &[]).stderr;
    assert_eq!(serde_json::from_str::<serde_json::Value>(&said).unwrap()["event"], "error");
    capped(&folder, &mebibytes(250), "batch s.toml --out-dir set").exits(6, &["ran out of memory"]);
}

#[test]
fn many_names_in_the_wrong_case_list_their_folder_once() {
    let (folder, mut library) = (Folder::new(), String::new());
    for number in 0..10_000 {
        folder.write(&format!("t{number}.ppm"), RED);
        library += &format!("newmtl m{number}\nmap_Kd T{number}.PPM\n");
    }
    // Listing it for each name would take minutes.
    capped(folder.write_quad("m", &library), "-t 20", "render m.obj --size 4x4 --strict").ok();
}

#[test]
fn instances_share_their_emissive_triangles() {
    let folder = Folder::new();
    let repeat = "repeat = [{ count = 50, translate = [3, 0, 0] }, { count = 40, translate = [0, 3, 0] }]";
    let scene = format!(
        "materials.it = {{ type = 'pbr', emission = 1 }}\n[[shapes]]\ntype = 'mesh'\nfile = 'b.obj'\nmaterial = 'it'\n{repeat}"
    );
    folder.write("b.obj", ball_obj(24, |point| point)).write("s.toml", scene);
    capped(&folder, &mebibytes(300), "render s.toml --size 8x8 --spp 1").ok();
}

#[test]
fn a_gif_frame_far_larger_than_its_picture_takes_no_memory() {
    let folder = Folder::new();
    let screen = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff";
    let frame = b",\0\0\0\0\xff\xff\xff\xff\0\x02\x02\x44\x01\0;";
    folder.write("a.gif", [&screen[..], frame].concat()).write_quad("m", "map_Kd a.gif");
    capped(&folder, &mebibytes(250), "render m.obj --size 4x4").exits(0, &["a.gif", "plain colour"]);
}
