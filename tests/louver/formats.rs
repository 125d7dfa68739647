//! The importers, on files as people really save them.

use crate::support::*;

/// Straight at the square from (−1, −1) to (1, 1), filling the picture.
const HEAD_ON: &str = "--eye 0,0,5 --look-at 0,0,0 --ortho 2";
const SQUARE_OBJ: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl my paint\nf 1/1 2/2 3/3 4/4\n";

/// Shows the colours of `mesh` exactly: a white sun along the view, and no highlight in the way.
fn colors_of(folder: &Folder, mesh: &str) -> Picture {
    let scene = format!(
        "render.integrator = 'whitted'\nlights = [{{ type = 'directional', direction = [0, -1.7320508, -1], intensity = 2 }}]\nshapes = [{{ type = 'mesh', file = '{mesh}' }}]"
    );
    folder.render_text("colors.toml", scene, &format!("{HEAD_ON} --strict --sampler grid --spp 1"))
}

fn write_texture(folder: &Folder, name: &str, width: u32, texels: &[[u8; 3]]) {
    folder.write(name, "");
    image::RgbImage::from_raw(width, texels.len() as u32 / width, texels.concat())
        .unwrap()
        .save(folder.path(name))
        .unwrap();
}

#[test]
fn every_format_gives_the_same_picture_of_a_box() {
    let folder = Folder::new();
    let expected = folder.render_text("box.obj", box_obj(), "");
    assert!(expected.coverage() > 0.3);
    let files = [
        ("a.ply", box_ply("ascii")),
        ("b.ply", box_ply("binary_little_endian")),
        ("c.ply", box_ply("binary_big_endian")),
        ("a.stl", box_text_stl("0 0 0").into()),
        ("b.stl", box_text_stl("-1.#IND00 nan -nan(ind)").into()),
        ("c.stl", box_text_stl("1 0 0").to_uppercase().into()),
        ("d.stl", box_binary_stl("any header", 0.0)),
        ("e.stl", box_binary_stl("solid but binary", f32::NAN)),
        ("f.stl", [box_binary_stl("solid, with a trailing byte", 0.0), vec![b'\n']].concat()),
    ];
    for (name, content) in files {
        assert!(folder.render_text(name, content, "--strict --up y") == expected, "{name}");
        assert_eq!(folder.run("info", name, "--json").json()["scene"]["triangles"], 12, "{name}");
    }
}

#[test]
fn line_ends_encodings_and_extensions_do_not_matter() {
    let folder = Folder::new();
    let texts = [
        ("toml", std::fs::read_to_string(CLASSIC).unwrap()),
        ("obj", box_obj()),
        ("ply", String::from_utf8(box_ply("ascii")).unwrap()),
        ("stl", box_text_stl("0 0 0")),
        ("nff", NFF.to_owned()),
    ];
    for (extension, text) in texts {
        let expected = folder.render_text(&format!("clean.{extension}"), &text, "");
        let mut variants: Vec<Vec<u8>> = vec![
            text.replace('\n', "\r\n").into(),
            format!("\u{feff}{text}").into(),
            text.trim_end().into(),
            text.replace('\n', " \t\n\n").into(),
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        // TOML forbids a lone carriage return.
        variants.extend((extension != "toml").then(|| text.replace('\n', "\r").into()));
        for (i, variant) in variants.iter().enumerate() {
            assert!(
                folder.render_text(&format!("Saved {i}.{}", extension.to_uppercase()), variant, "--strict")
                    == expected,
                "{extension} {i}"
            );
        }
    }
}

#[test]
fn a_binary_ply_may_have_a_crlf_header_and_start_with_a_line_feed() {
    let folder = Folder::new();
    let header = "ply\nformat binary_little_endian 1.0\nelement vertex 3\nproperty uchar x\nproperty uchar y\nproperty uchar z\n\
                  element face 1\nproperty list uchar uchar vertex_index\nend_header\n";
    let body = [b'\n', 0, 0, 0, 10, 0, 0, 0, 0, 3, 0, 1, 2];
    let expected = folder.render_text("a.obj", "v 10 0 0\nv 0 10 0\nv 0 0 0\nf 1 2 3", "");
    for line_end in ["\n", "\r\n", "\r"] {
        assert!(
            folder.render_text("a.ply", [header.replace('\n', line_end).as_bytes(), &body].concat(), "")
                == expected
        );
    }
}

#[test]
fn obj_spellings_of_one_face_agree() {
    let folder = Folder::new();
    let expected = folder.render_text("plain.obj", TRIANGLE_OBJ, "");
    for text in [
        "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf -3 -2 -1",
        "f 1 2 3\nv -1 -1 0\nv 1 -1 0\nv 0 1 0",
        "o a\ng b c\nv -1 -1 0 1 # weight\nv +1. -1e0 .0\nv 0 \\\n 1 0\n# C:\\models\\\nf 1 \\\r\n2 3",
        "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0.5\nvn 0 0 0\nvn nan nan nan\nf 1/1/1 2//2 3/1",
        "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nusemtl (null)\nf 1/1/1 2/2/2 3/3/3",
    ] {
        assert!(folder.render_text("spelt.obj", text, "--strict") == expected, "{text}");
    }
}

#[test]
fn a_concave_polygon_keeps_its_notch() {
    let notched = "v -1 1 0\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv 0 -0.5 0\nf 1 2 3 4 5\n";
    let picture = colors_of(Folder::new().write("notched.obj", notched), "notched.obj");
    assert!(picture.at(32, 20)[0] == 0.0 && picture.at(32, 56)[0] > 0.5 && picture.at(3, 20)[0] > 0.5);
}

#[test]
fn smoothing_groups_make_normals() {
    let folder = Folder::new();
    let with_normals = ball_obj(16, |p| p);
    let strip = |line: &str| {
        line.split(' ').map(|word| word.split('/').next().unwrap()).collect::<Vec<_>>().join(" ") + "\n"
    };
    let bare: String = with_normals.lines().filter(|line| !line.starts_with("vn")).map(strip).collect();
    let expected = folder.render_text("a.obj", with_normals, "");
    assert!(folder.render_text("b.obj", format!("s 1\n{bare}"), "").agreement(&expected) > 0.97);
    assert!(folder.render_text("c.obj", format!("s off\n{bare}"), "").agreement(&expected) < 0.7);
}

#[test]
fn vertex_and_face_colours_are_srgb() {
    let folder = Folder::new();
    let corners = ["-1 -1 0", "1 -1 0", "1 1 0", "-1 1 0"];
    let obj = |color: &str| corners.map(|corner| format!("v {corner} {color}\n")).concat() + "f 1 2 3 4";
    let ply = |kind: &str, vertex_color: &str, face_color: &str| {
        let channels = |color: &str| {
            if color.is_empty() {
                String::new()
            } else {
                ["red", "green", "blue"].map(|name| format!("property {kind} {name}\n")).concat()
            }
        };
        format!(
            "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n{}element face 1\n\
             property list uchar int vertex_indices\n{}end_header\n{}4 0 1 2 3 {face_color}\n",
            channels(vertex_color),
            channels(face_color),
            corners.map(|corner| format!("{corner} {vertex_color}\n")).concat()
        )
    };
    let files = [
        ("a.obj", obj("0.50196 1 0")),
        ("b.obj", obj("128 255 0")),
        ("a.ply", ply("uchar", "128 255 0", "")),
        ("b.ply", ply("float", "0.50196 1 0", "")),
        ("c.ply", ply("uchar", "", "128 255 0")),
    ];
    for (name, text) in files {
        assert_near(colors_of(folder.write(name, text), name).middle(), [0.216, 1.0, 0.0], 0.001);
    }
}

#[test]
fn vertex_colours_follow_their_corners() {
    let folder = Folder::new();
    // Each order puts the longest edge somewhere else.
    for face in ["1 2 3", "2 3 1", "3 1 2"] {
        let text = format!("v -1 -1 0 1 0 0\nv 1 -1 0 0 1 0\nv -1 1 0 0 0 1\nf {face}");
        assert_near(
            colors_of(folder.write("a.obj", text), "a.obj").at(8, 47),
            [39.0 / 64.0, 8.5 / 64.0, 16.5 / 64.0],
            0.001,
        );
    }
}

#[test]
fn ply_strips_and_unknown_elements_are_read() {
    let strips = "ply\nformat ascii 1.0\nelement camera 1\nproperty list uchar float view\nelement vertex 4\nproperty float x\n\
                  property float y\nproperty float z\nelement tristrips 1\nproperty list int int vertex_indices\nend_header\n2 0.5 0.5\n\
                  -1 -1 0\n1 -1 0\n-1 1 0\n1 1 0\n5 0 1 2 3 -1\n";
    assert!(
        colors_of(Folder::new().write("a.ply", strips), "a.ply").pixels.iter().all(|pixel| pixel[0] > 0.69)
    );
}

#[test]
fn libraries_and_textures_are_found_whatever_their_names() {
    let folder = Folder::new();
    write_texture(&folder, "Maps/old wood.png", 1, &[[128, 255, 0]]);
    let libraries = [
        "my lib.mtl",
        "my\\ lib.mtl",
        ".\\my lib.mtl",
        "\"my lib.mtl\"",
        "MY LIB.MTL",
        "other.mtl my lib.mtl",
        "C:\\work\\my lib.mtl",
    ];
    let textures = [
        "Maps/old wood.png",
        "maps\\Old Wood.png",
        "-s 2 2 1 Maps/old wood.png",
        "-bm 1 -o 0.5 -clamp on .\\Maps\\old wood.png",
        "D:\\art\\Maps\\old wood.png",
    ];
    folder.write("other.mtl", "newmtl unused\n");
    for (library, texture) in libraries.iter().zip(textures.iter().cycle()) {
        folder.write("my lib.mtl", format!("\u{feff}newmtl my paint\r\nKd 0.5\r\nmap_Kd {texture}\r\n"));
        folder.write("square.obj", format!("mtllib {library}\n{SQUARE_OBJ}"));
        assert_near(colors_of(&folder, "square.obj").middle(), [0.108, 0.5, 0.0], 0.001);
    }
}

#[test]
fn a_hash_may_be_part_of_a_name_or_start_a_comment() {
    let folder = Folder::new();
    write_texture(&folder, "Map #3.png", 1, &[[0, 0, 255]]);
    folder.write("a.mtl", "newmtl Material #1\nKd 1 0 0\nnewmtl Material #2\nKd 0 1 0\nnewmtl blue # textured\nmap_Kd Map #3.png\n");
    for (name, color) in [
        ("Material #1", [1.0, 0.0, 0.0]),
        ("Material #2", [0.0, 1.0, 0.0]),
        ("blue # the sky", [0.0, 0.0, 1.0]),
    ] {
        folder.write("a.obj", format!("mtllib a.mtl # paints\n{}", SQUARE_OBJ.replace("my paint", name)));
        assert_near(colors_of(&folder, "a.obj").middle(), color, 1e-4);
    }
}

#[test]
fn textures_are_upright_and_decoded_before_filtering() {
    let folder = Folder::new();
    write_texture(&folder, "t.png", 2, &[[255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]]);
    folder
        .write("a.mtl", "newmtl my paint\nmap_Kd -clamp on t.png")
        .write("a.obj", format!("mtllib a.mtl\n{SQUARE_OBJ}"));
    let picture = colors_of(&folder, "a.obj");
    assert_near(picture.at(2, 2), [1.0, 0.0, 0.0], 1e-4);
    assert_near(picture.at(61, 2), [0.0, 1.0, 0.0], 1e-4);
    assert_near(picture.at(2, 61), [0.0, 0.0, 1.0], 1e-4);
    assert_near(picture.at(32, 2), [15.5 / 32.0, 16.5 / 32.0, 0.0], 1e-3);

    folder.write("a.mtl", "newmtl my paint\nmap_Kd t.png");
    let ply = "ply\nformat ascii 1.0\ncomment TextureFile t.png\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
               element face 1\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\nend_header\n\
               -1 -1 0\n1 -1 0\n1 1 0\n-1 1 0\n4 0 1 2 3 8 0 0 1 0 1 1 0 1\n";
    let repeating = colors_of(&folder, "a.obj");
    assert_near(repeating.at(0, 16), [0.508, 0.477, 0.008], 0.001);
    assert!(colors_of(folder.write("a.ply", ply), "a.ply").agreement(&repeating) == 1.0);
}

#[test]
fn dissolve_wins_over_transparency() {
    let folder = Folder::new();
    folder.write("a.obj", format!("mtllib a.mtl\n{SQUARE_OBJ}"));
    for (statements, opacity) in
        [("d 1\nTr 1", 1.0), ("Tr 1\nd 1", 1.0), ("Tr 1", 1.0), ("d 0.25\nTr 0", 0.25), ("Tr 0.25", 0.75)]
    {
        folder.write("a.mtl", format!("newmtl my paint\nKd 1 1 1\n{statements}"));
        assert_near(colors_of(&folder, "a.obj").middle(), [opacity; 3], 1e-4);
    }
}

#[test]
fn what_is_dropped_is_one_warning_and_fails_strict() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl a\nmap_Kd gone.png\nnewmtl b\nmap_Kd gone.png\n");
    folder.write("a.obj", format!("mtllib a.mtl\nmtllib lost.mtl\n{TRIANGLE_OBJ}p 1\np 2\n"));
    let outcome = folder
        .run("render", "a.obj", "--size 8x8 --stats stats.json")
        .exits(0, &["gone.png", "lost.mtl", "a.obj:7"]);
    assert_eq!(outcome.stderr.matches("warning:").count(), 3);
    assert_eq!(folder.json("stats.json")["warnings"].as_array().unwrap().len(), 3);
    folder.run("render", "a.obj", "--strict -o strict.png").exits(3, &["--strict"]);
    assert!(!folder.path("strict.png").exists());
}

#[test]
fn nff_brings_its_camera_lights_and_shapes() {
    let folder = Folder::new();
    let info = folder.write("a.nff", NFF).run("info", "a.nff", "--json").ok().json();
    assert_eq!(info["size"], serde_json::json!([64, 48]));
    assert_eq!(
        [&info["scene"]["spheres"], &info["scene"]["lights"], &info["scene"]["triangles"]],
        [1, 2, 96 + 2 + 1]
    );
    // 40° between the centres of the outer rows.
    assert!((info["camera"]["fov"].as_f64().unwrap() - 40.7815).abs() < 1e-3);
    let picture = folder.render("a.nff", "--size 64x48");
    assert_near(picture.at(0, 0), [0.1, 0.2, 0.3], 1e-6);
    for [red, _, blue] in [picture.middle(), picture.at(11, 25), picture.at(50, 22), picture.at(50, 44)] {
        assert!(red > blue, "the ball, the cone, the patch and the floor are orange");
    }
}

#[test]
fn an_mtl_material_is_the_one_that_a_scene_file_spells_out() {
    let (folder, flags) = (
        Folder::new(),
        "--integrator path --eye 2,1,3 --look-at 0,0,0 --size 12x12 --spp 16 --env studio --strict",
    );
    folder.write("a.obj", format!("mtllib a.mtl\n{SQUARE_OBJ}"));
    write_texture(&folder, "fifth.png", 1, &[[51; 3]]);
    write_texture(&folder, "lean.png", 1, &[[128, 190, 240]]);
    for (before, statements, keys) in [
        ("", "Ks 0 0 0\nNs 10", "specular = 0"),
        ("", "Ks 1 1 1\nillum 1\nKe 1 2 3", "specular = 0, emission = [1, 2, 3]"),
        (
            "",
            "Ks 0.25 0.25 0\nNs 7.5\nNi 2",
            "specular = 0.5, specular_color = [1, 1, 0], roughness = 0.5, ior = 2",
        ),
        ("", "Kd 0\nKs 0.5\nillum 3", "metallic = 1, roughness = 0"),
        ("", "Tf 0.5\nNi 1.3\nillum 7", "transmission = 1, roughness = 0, solid = true, ior = 1.3"),
        ("", "d 0.25", "specular = 0, alpha = 0.25"),
        (
            "",
            "Pr 0.3\nPm 0.5\nPc 1\nPcr 0.1",
            "roughness = 0.3, metallic = 0.5, clearcoat = 1, clearcoat_roughness = 0.1",
        ),
        ("", "Pr 1\nPs 0.8", "sheen_color = 0.8, sheen_roughness = 0.5"),
        (
            "",
            "Pr 0.2\nPm 1\naniso 0.8\nanisor 0.25",
            "roughness = 0.2, metallic = 1, anisotropy = 0.8, anisotropy_rotation = 90",
        ),
        ("", "Pr 0\nmap_Pr fifth.png\nmap_Pm fifth.png", "roughness = 0.2, metallic = 0.2"),
        ("", "map_d fifth.png\nmap_Ke fifth.png", "specular = 0, alpha = 0.2, emission = 0.0331"),
        ("", "map_Bump -bm 2 lean.png", "specular = 0, normal_scale = 2, textures.normal = 'lean.png'"),
        (
            "# Blender 4.2 MTL File\n",
            "Ns 250\nKa 0.4 0.4 0.4\nKs 0.5 0.5 0.5\nillum 3",
            "roughness = 0.5, metallic = 0.4",
        ),
    ] {
        folder.write("a.mtl", format!("{before}newmtl my paint\nKd 0.5\n{statements}"));
        let scene = format!(
            "materials.m = {{ type = 'pbr', base_color = 0.5, {keys} }}\nshapes = [{{ type = 'mesh', file = 'a.obj', material = 'm' }}]"
        );
        assert!(
            folder.render("a.obj", flags).agreement(&folder.render_text("s.toml", scene, flags)) > 0.97,
            "{statements}"
        );
    }
}

#[test]
fn float_pictures_are_linear_and_lose_what_is_not_finite() {
    let folder = Folder::new();
    let floats = |values: [f32; 3]| values.map(f32::to_le_bytes).concat();
    exr::prelude::write_rgb_file(folder.path("a.exr"), 1, 1, |_, _| (8f32, 0.5f32, f32::NAN)).unwrap();
    folder.write("a.pfm", [b"PF\n1 1\n-1\n", &floats([8.0, 0.5, -3.0])[..]].concat());
    for signature in ["RADIANCE", "RGBE"] {
        let header = format!("#?{signature}\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n");
        folder.write(&format!("{signature}.hdr"), [header.as_bytes(), &[128, 8, 0, 132]].concat());
    }
    for name in ["a.exr", "a.pfm", "RADIANCE.hdr", "RGBE.hdr"] {
        let picture =
            folder.render_text("s.toml", format!("world.environment = '{name}'"), "--size 1x1 --spp 1");
        assert_near(picture.middle(), [8.0, 0.5, 0.0], 1e-5);
    }
}

#[test]
fn a_mesh_that_threads_read_in_parts_is_the_same_in_every_format() {
    const SIDE: u32 = 300;
    let point = |i: u32| [i % SIDE, i / SIDE, i * 7 % 11].map(|x| x as f32);
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE != SIDE - 1);
    let faces: Vec<_> = cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]).collect();
    let points = || (0..SIDE * SIDE).map(point);

    let vertex_lines = points().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    let face_lines = faces.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    let mut stl = [&[0; 80][..], &(faces.len() as u32).to_le_bytes()].concat();
    for face in &faces {
        let numbers = [0.0; 3].into_iter().chain(face.iter().flat_map(|&i| point(i)));
        stl.extend(numbers.flat_map(f32::to_le_bytes).chain([0, 0]));
    }
    let ply = |order: &str, encode: fn(u32) -> [u8; 4]| {
        let header = format!(
            "ply\nformat binary_{order}_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\n\
             property float z\nelement face {}\nproperty uchar flags\nproperty list uchar int vertex_indices\nend_header\n",
            SIDE * SIDE,
            faces.len()
        );
        let rows = faces.iter().flat_map(|face| [9, 3].into_iter().chain(face.map(encode).concat()));
        header
            .bytes()
            .chain(points().flatten().flat_map(|x| encode(x.to_bits())))
            .chain(rows)
            .collect::<Vec<_>>()
    };

    let folder = Folder::new();
    let expected = folder.render_text("a.obj", vertex_lines.chain(face_lines).collect::<String>(), "--spp 1");
    assert!(expected.coverage() > 0.3);
    for (name, bytes) in
        [("a.stl", stl), ("a.ply", ply("little", u32::to_le_bytes)), ("b.ply", ply("big", u32::to_be_bytes))]
    {
        assert!(
            bytes.len() > 3 << 20
                && folder.render_text(name, bytes, "--spp 1 --threads 3 --up y") == expected,
            "{name}"
        );
    }
    let mut negative = ply("big", u32::to_be_bytes);
    negative.splice(negative.len() - 4.., [0xff; 4]);
    folder.write("a.ply", negative).run("info", "a.ply", "").exits(0, &["index is negative"]);
}

/// A file that is read in pieces gives what it does with a flaw at its end, which has it read in one go.
#[test]
fn large_text_meshes_are_the_same_on_one_thread_and_in_pieces() {
    const SIDE: usize = 110;
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(4));
    let place = |i: usize| [i % SIDE, i / SIDE].map(|along| along as f64 / 54.5 - 1.0);
    let points: Vec<_> = (0..SIDE * SIDE)
        .map(|i| format!("{} {} {}", place(i)[0], place(i)[1], 0.01 * random.f64()))
        .collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|i| i % SIDE < SIDE - 1);
    let faces: Vec<_> = cells.flat_map(|i| [[i, i + 1, i + SIDE], [i + 1, i + SIDE + 1, i + SIDE]]).collect();

    let (mut obj, mut stl) = (String::from("mtllib a.mtl\n"), String::from("solid a\n"));
    for (index, face) in faces.iter().enumerate() {
        if random.u32(..3000) == 0 {
            obj += &format!("usemtl m{}\r\ns {}\r\n", random.u32(..2), random.u32(..2));
            stl += "endsolid facet\nsolid facet\n";
        }
        let [a, b, c] = face.map(|corner| &points[corner]);
        obj += &format!("v {a}\r\nv {b} \\\r\n\r\nv \\\n{c}\n");
        obj += &match index / 5000 % 2 {
            0 => format!("f {} -2 \\  \r\n -1\n", 3 * index + 1),
            _ => format!("vn {} 0 1\nf -3//-1 -2//-1 -1//-1\n", random.f32()),
        };
        stl += &format!(
            "facet normal 0 0 1\nouter loop\nvertex {a}\nvertex {b}\nvertex {c}\nendloop\nendfacet\n"
        );
    }
    let ply = format!(
        "ply\nformat ascii 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\nproperty uchar red\n\
         property uchar green\nproperty uchar blue\nelement face {}\nproperty list uchar int vertex_indices\nend_header\n{}{}",
        points.len(),
        faces.len(),
        points.iter().map(|point| format!("{point} {} 9 200\n", random.u8(..))).collect::<String>(),
        faces.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n")).collect::<String>(),
    )
    .replace('\n', "\r\n");
    folder.write("a.mtl", "newmtl m0\nKd 1 0 0\nnewmtl m1\nKd 0 1 0\n");
    let flawed_ply = ply.replacen(" 9 200", " 9 200 7", 1).trim_end().to_owned() + " 7\n";
    for (name, sound, flawed) in [
        ("a.obj", obj.clone(), obj + "f 1 2 x\n"),
        ("a.stl", stl.clone() + "endsolid\n", stl + "facet x\nendsolid\n"),
        ("a.ply", ply, flawed_ply),
    ] {
        assert!(sound.len() > 1 << 20);
        let expected = folder.render_text(name, flawed, HEAD_ON);
        folder.run("render", name, "--size 4 --strict").exits(3, &[name]);
        assert!(
            expected.coverage() > 0.9
                && expected == folder.render_text(name, sound, &format!("{HEAD_ON} --strict")),
            "{name}"
        );
    }
}
