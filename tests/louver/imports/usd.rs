use std::f32::consts::PI;

use super::*;
use crate::bad_input::assert_refused;

const SQUARE: &str = "int[] faceVertexCounts = [4]\nint[] faceVertexIndices = [0, 1, 2, 3]\n\
    point3f[] points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]\nuniform token subdivisionScheme = 'none'\n";
const CUBE: &str = "int[] faceVertexCounts = [4, 4, 4, 4, 4, 4]\n\
    int[] faceVertexIndices = [0, 3, 2, 1, 4, 5, 6, 7, 0, 1, 5, 4, 2, 3, 7, 6, 1, 2, 6, 5, 0, 4, 7, 3]\n\
    point3f[] points = [(-1,-1,-1), (1,-1,-1), (1,1,-1), (-1,1,-1), (-1,-1,1), (1,-1,1), (1,1,1), (-1,1,1)]\n";

/// In metres, at one time code a second.
fn layer(body: &str) -> String {
    format!("#usda 1.0\n(\nmetersPerUnit = 1\ntimeCodesPerSecond = 1\ndefaultPrim = 'a'\n)\n{body}")
        .replace('\'', "\"")
}

fn prim(head: &str, body: &str) -> String {
    format!("def {head}\n{{\n{body}\n}}\n")
}

fn stage(body: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.usda", layer(body));
    folder
}

#[track_caller]
fn assert_extent(body: &str, flags: &str, expected: [[f64; 3]; 2]) {
    assert_bounds(&info(&stage(body), "a.usda", flags), expected, 1e-4);
}

fn moved(x: f64, y: f64, z: f64) -> String {
    format!(
        "double3 xformOp:translate = ({x}, {y}, {z})\nuniform token[] xformOpOrder = ['xformOp:translate']\n"
    )
}

#[test]
fn centimetres_are_the_default_and_z_may_be_up() {
    let folder = Folder::new();
    folder.write(
        "a.usd",
        format!("\n#usda 1.0 \r\n(upAxis = 'Z')\n{}", prim("Cube 'a'", &moved(0.0, 10.0, 20.0)))
            .replace('\'', "\""),
    );
    assert_bounds(&info(&folder, "a.usd", ""), [[-0.01, 0.19, -0.11], [0.01, 0.21, -0.09]], 1e-8);
}

#[test]
fn transforms_stack_as_their_order_says() {
    let pivoted = "float3 xformOp:translate:pivot = (1, 0, 0)\nfloat3 xformOp:rotateXYZ = (90, 0, 90)\nhalf3 xformOp:scale = (2, 3, 1)\n\
        uniform token[] xformOpOrder = ['xformOp:translate:pivot', 'xformOp:rotateXYZ', 'xformOp:scale', '!invert!xformOp:translate:pivot']";
    assert_extent(&prim("Mesh 'a'", &format!("{SQUARE}{pivoted}")), "", [[1., -4., -3.], [1., 0., 3.]]);
    let reset = "quatf xformOp:orient = (0.70710678, 0, 0.70710678, 0)\nuniform token[] xformOpOrder = ['!resetXformStack!', 'xformOp:orient']";
    let child = prim("Mesh 'b'", &format!("{}{reset}", SQUARE.replace(", 0)", ", 2)")));
    assert_extent(&prim("Xform 'a'", &(moved(9.0, 9.0, 9.0) + &child)), "", [[2., -1., -1.], [2., 1., 1.]]);
}

#[test]
fn only_what_is_meant_to_be_seen_is() {
    let far = |head: &str, more: &str| {
        prim(head, &format!("{more}\n{}", prim("Cube 'far'", &moved(9.0, 0.0, 0.0))))
    };
    let hidden = [
        far("Xform 'b'", "token visibility = 'invisible'"),
        far("Xform 'c'", "uniform token purpose = 'proxy'"),
        far("Xform 'd'", "uniform token purpose = 'guide'"),
        far("Xform 'e' (active = false)", ""),
        far("Xform 'f'", "").replacen("def", "class", 1),
        far("Xform 'g'", "").replacen("def", "over", 1),
    ];
    assert_extent(
        &(prim("Cube 'a'", "uniform token purpose = 'render'") + &hidden.concat()),
        "",
        [[-1.0; 3], [1.0; 3]],
    );
}

#[test]
fn the_basic_shapes_have_their_sizes() {
    for (kind, attributes, corner) in [
        ("Sphere", "double radius = 2", [2., 2., 2.]),
        ("Cylinder", "uniform token axis = 'X'\ndouble height = 6", [3., 1., 1.]),
        ("Cone", "uniform token axis = 'Y'\ndouble radius = 2", [2., 1., 2.]),
        ("Capsule", "", [0.5, 0.5, 1.]),
        ("Plane", "double width = 4", [2., 1., 0.]),
    ] {
        assert_extent(&prim(&format!("{kind} 'a'"), attributes), "", [corner.map(|x| -x), corner]);
    }
    assert_near(
        probe(&stage(&prim("Cone 'a'", "")), "a.usda", "normal", [0.5, 0.0], ""),
        [0.894, 0.0, 0.447],
        0.01,
    );
    let curve = "int[] curveVertexCounts = [4]\npoint3f[] points = [(-3,0,0), (0,0,0), (3,0,0), (6,0,0)]\n\
        float[] widths = [1] (interpolation = 'constant')\nuniform token basis = 'bspline'\n";
    assert_extent(&prim("BasisCurves 'a'", curve), "", [[-0.5, -0.5, -0.5], [3.5, 0.5, 0.5]]);
    assert_extent(
        &prim("BasisCurves 'a'", &format!("{curve}uniform token wrap = 'pinned'")),
        "",
        [[-3.5, -0.5, -0.5], [6.5, 0.5, 0.5]],
    );
}

#[test]
fn a_cube_is_rounded_unless_it_is_creased() {
    let height = |more: &str, at| {
        10.0 - probe(&stage(&prim("Mesh 'a'", &format!("{CUBE}{more}"))), "a.usda", "depth", at, "")[0]
    };
    // As OpenSubdiv has it after four levels. The limit is 68/81.
    assert!((height("", [0.0; 2]) - 0.841_919).abs() < 1e-5);
    let crease = |sharpness| {
        format!(
            "int[] creaseIndices = [4, 5, 6, 7, 4]\nint[] creaseLengths = [5]\nfloat[] creaseSharpnesses = [{sharpness}]"
        )
    };
    let heights = [0.0, 0.5, 1.0, 1.5, 10.0].map(|sharpness| height(&crease(sharpness), [0.6, 0.0]));
    assert!(heights.is_sorted_by(|a, b| a + 0.005 < *b) && (heights[4] - 1.0).abs() < 1e-5, "{heights:?}");
    assert!((height("normal3f[] normals = [(0, 0, 1)]", [0.9, 0.9]) - 1.0).abs() < 1e-5);
}

#[test]
fn layers_variants_and_packages_compose() {
    let choices = "variantSet 'size' = {\n'small' {\ndouble size = 1\n}\n'large' {\ndouble size = 4\n}\n}";
    let asset = layer(&prim(
        "Cube 'a' (\nvariants = {\nstring size = 'small'\n}\nprepend variantSets = 'size'\n)",
        choices,
    ));
    let folder = stage(&prim("'b' (payload = @./parts/kit.usdz@)", ""));
    folder.write(
        "parts/kit.usdz",
        zip_of(&[
            ("root.usda", layer(&prim("'a' (references = @in/cube.usd@)", "")).as_bytes()),
            ("in/cube.usd", asset.as_bytes()),
        ]),
    );
    let facts = info(&folder, "a.usda", "");
    assert_bounds(&facts, [[-0.5; 3], [0.5; 3]], 1e-9);
    assert_eq!(facts["variants"], serde_json::json!(["size=large", "size=small"]));
    for (file, choice) in [("a.usda", "size=large"), ("parts/kit.usdz", "large")] {
        assert_bounds(&info(&folder, file, &format!("--variant {choice}")), [[-2.0; 3], [2.0; 3]], 1e-9);
    }
}

#[test]
fn a_layer_outside_the_folder_is_not_read() {
    let folder = Folder::new();
    folder
        .write("other.usda", layer(&prim("Cube 'a'", "")))
        .write("in/a.usda", layer(&prim("'a' (references = @../other.usda@)", "")));
    folder.run("info", "in/a.usda", "").exits(3, &["nothing to render", "other.usda", "--allow-path"]);
    assert_eq!(info(&folder, "in/a.usda", "--allow-path .")["scene"]["instances"], 1);
}

#[test]
fn both_kinds_of_instancing_share_one_mesh() {
    let model = prim("Xform 'model'", &prim("Mesh 'm'", SQUARE)).replacen("def", "class", 1);
    let copy = |name: &str, x| {
        prim(&format!("Xform '{name}' (\ninstanceable = true\nreferences = </model>\n)"), &moved(x, 0.0, 0.0))
    };
    let native = info(&stage(&[model, copy("a", 0.0), copy("b", 5.0)].concat()), "a.usda", "");
    let scatter = "rel prototypes = </a/m>\nint[] protoIndices = [0, 0, 0]\npoint3f[] positions = [(0,0,0), (9,9,9), (4,0,0)]\n\
        float3[] scales = [(1,1,1), (1,1,1), (2,1,1)]\nint64[] invisibleIds = [1]\n";
    let scattered = info(
        &stage(&prim("PointInstancer 'a'", &(scatter.to_owned() + &prim("Mesh 'm'", SQUARE)))),
        "a.usda",
        "",
    );
    for facts in [native, scattered] {
        assert_bounds(&facts, [[-1.0, -1.0, 0.0], [6.0, 1.0, 0.0]], 1e-9);
        assert_eq!([&facts["scene"]["meshes"], &facts["scene"]["instances"]], [1, 2]);
    }
}

fn material(inputs: &str, others: &str) -> String {
    let shader = prim(
        "Shader 's'",
        &format!("uniform token info:id = 'UsdPreviewSurface'\n{inputs}\ntoken outputs:surface"),
    );
    prim("Material 'm'", &format!("token outputs:surface.connect = </m/s.outputs:surface>\n{shader}{others}"))
}

#[test]
fn a_subset_has_its_material_and_the_rest_its_display_colour() {
    let mesh = SQUARE.replace("[4]", "[3, 3]").replace("2, 3]", "2, 0, 2, 3]")
        + "color3f[] primvars:displayColor = [(0, 0.5, 0)]\n";
    let subset = prim("GeomSubset 'part'", "int[] indices = [1]\nrel material:binding = </m>");
    let folder = stage(
        &(prim("Mesh 'a'", &(mesh + &subset)) + &material("color3f inputs:diffuseColor = (0.5, 0, 0)", "")),
    );
    assert_near(probe(&folder, "a.usda", "albedo", [0.5, -0.5], "--strict"), [0.0, 0.5, 0.0], 0.05);
    assert_near(probe(&folder, "a.usda", "albedo", [-0.5, 0.5], ""), [0.5, 0.0, 0.0], 0.05);
}

#[test]
fn a_texture_follows_its_primvar_transform_scale_and_bias() {
    let node = |name: &str, kind: &str, inputs: &str| {
        prim(&format!("Shader '{name}'"), &format!("uniform token info:id = '{kind}'\n{inputs}"))
    };
    let mesh = format!(
        "{SQUARE}rel material:binding = </m>\ntexCoord2f[] primvars:map = [(0, 0), (0.25, 0.5)] (interpolation = 'faceVarying')\nint[] primvars:map:indices = [1, 1, 1, 1]"
    );
    for (shift, more, expected) in [
        (0.0, "", [1.0, 0.0, 0.0]),
        (0.5, "", [0.0, 1.0, 0.0]),
        (
            0.0,
            "float4 inputs:scale = (-0.5, 1, 1, 1)\nfloat4 inputs:bias = (0.75, 0, 0.5, 0)",
            [0.25, 0.0, 0.5],
        ),
    ] {
        let nodes = [
            node(
                "t",
                "UsdUVTexture",
                &format!(
                    "asset inputs:file = @t.ppm@\nfloat2 inputs:st.connect = </m/x.outputs:result>\n{more}"
                ),
            ),
            node(
                "x",
                "UsdTransform2d",
                &format!(
                    "float2 inputs:translation = ({shift}, 0)\nfloat2 inputs:in.connect = </m/r.outputs:result>"
                ),
            ),
            node("r", "UsdPrimvarReader_float2", "string inputs:varname.connect = </m.inputs:set>"),
            "string inputs:set = 'map'".into(),
        ];
        let folder = stage(
            &(prim("Mesh 'a'", &mesh)
                + &material("color3f inputs:diffuseColor.connect = </m/t.outputs:rgb>", &nodes.concat())),
        );
        folder.write("t.ppm", crate::path::ppm(2, &[[255, 0, 0], [0, 255, 0]]));
        assert_near(probe(&folder, "a.usda", "albedo", [0.0; 2], "--strict"), expected, 0.05);
    }
}

#[test]
fn each_light_gives_its_irradiance() {
    let matte = material("color3f inputs:diffuseColor = (1, 1, 1)\nfloat inputs:ior = 1", "");
    let floor = prim("Mesh 'a'", &format!("{SQUARE}rel material:binding = </m>")) + &matte;
    let camera = prim("Camera 'eye'", &format!("{}float focalLength = 5000", moved(0.0, 0.0, 1.0)));
    // The radiance of a white surface, 2 below the light.
    for (kind, inputs, expected) in [
        ("DistantLight", "float inputs:intensity = 1\nfloat inputs:exposure = 1", 2.0 / PI),
        ("DistantLight", "", 5e4 * (0.265f32.to_radians()).powi(2)),
        ("SphereLight", "float inputs:intensity = 8", 8.0 / 16.0),
        ("SphereLight", "float inputs:intensity = 8\nbool inputs:normalize = true", 0.5 / PI),
        ("DiskLight", "float inputs:radius = 2", 0.5),
        (
            "RectLight",
            "float inputs:width = 0.1\nfloat inputs:height = 0.1\nbool inputs:normalize = true\nfloat inputs:intensity = 8",
            2.0 / PI,
        ),
        ("DomeLight", "float intensity = 0.25", 0.25),
    ] {
        let light = prim(&format!("{kind} 'light'"), &(moved(0.0, 0.0, 2.0) + inputs));
        let seen = stage(&format!("{floor}{camera}{light}"))
            .render("a.usda", "--integrator path --size 1 --spp 1024")
            .middle();
        assert_near(seen, [expected; 3], 0.02 * expected);
    }
}

#[test]
fn time_samples_move_transforms_points_visibility_and_joints() {
    let turning = "float xformOp:rotateY.timeSamples = {0: 0, 4: 360}\nuniform token[] xformOpOrder = ['xformOp:rotateY']";
    assert_extent(
        &prim("Mesh 'a'", &format!("{SQUARE}{turning}")),
        "--time 1",
        [[0., -1., -1.], [0., 1., 1.]],
    );
    let waving = "point3f[] points.timeSamples = {0: [(-1,-1,0), (1,-1,0), (1,1,0), (-1,1,0)], 2: [(-1,-1,0), (1,-1,0), (1,1,4), (-1,1,0)]}";
    assert_extent(
        &prim("Mesh 'a'", &format!("{SQUARE}{waving}")),
        "--time 0.5",
        [[-1., -1., 0.], [1., 1., 1.]],
    );
    let blinking = prim("Mesh 'a'", SQUARE)
        + &prim("Cube 'b'", "token visibility.timeSamples = {0: 'invisible', 1: 'inherited'}");
    assert_extent(&blinking, "", [[-1., -1., 0.], [1., 1., 0.]]);
    assert_extent(&blinking, "--time 1", [[-1.0; 3], [1.0; 3]]);

    let at = |y| format!("((1,0,0,0), (0,1,0,0), (0,0,1,0), (0,{y},0,1))");
    let joints = format!(
        "uniform token[] joints = ['root', 'root/tip']\nuniform matrix4d[] bindTransforms = [{}, {}]\n",
        at(0),
        at(1)
    );
    let animation = "uniform token[] joints = ['root/tip']\nfloat3[] translations.timeSamples = {0: [(0,1,0)], 1: [(0,3,0)]}\n\
        quatf[] rotations = [(1,0,0,0)]\nuniform token[] blendShapes = ['bulge']\nfloat[] blendShapeWeights.timeSamples = {0: [0], 1: [1]}";
    let skin = "rel skel:skeleton = </a/bones>\nint[] primvars:skel:jointIndices = [0, 0, 1, 1] (interpolation = 'vertex')\n\
        float[] primvars:skel:jointWeights = [1, 1, 1, 1] (interpolation = 'vertex')\n\
        uniform token[] skel:blendShapes = ['bulge']\nrel skel:blendShapeTargets = </a/m/bulge>\n";
    let bulge = prim(
        "BlendShape 'bulge'",
        "uniform vector3f[] offsets = [(0, 0, 6)]\nuniform int[] pointIndices = [1]",
    );
    let parts = [
        prim("Mesh 'm'", &format!("{SQUARE}{skin}{bulge}")),
        prim("Skeleton 'bones'", &format!("{joints}rel skel:animationSource = </a/walk>")),
        prim("SkelAnimation 'walk'", animation),
    ];
    assert_extent(&prim("SkelRoot 'a'", &parts.concat()), "--time 0.5", [[-1., -1., 0.], [1., 2., 3.]]);
}

#[test]
fn what_is_dropped_is_one_warning() {
    let folder = stage(
        &[prim("Cube 'a'", ""), prim("Volume 'b'", ""), prim("Volume 'c'", ""), prim("NurbsPatch 'd'", "")]
            .concat(),
    );
    let stderr = folder.run("info", "a.usda", "").exits(0, &["NurbsPatch, Volume"]).stderr;
    assert_eq!(stderr.matches("warning").count(), 1);
}

#[test]
fn a_bad_stage_is_refused_with_its_cause() {
    assert_refused("a.usd", "solid", &["not a USD file"]);
    assert_refused("a.usda", layer("def Cube 'a' {\ndouble size = = 2\n}"), &["line 8"]);
    assert_refused("a.usdc", b"PXR-USDC\0\x08\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\x7f", &[]);
    assert_refused("a.usda", layer(&"def 'a' {\n".repeat(100_000)), &["limit", "brackets"]);
    assert_refused(
        "a.usda",
        layer(&prim("'a' (references = @a.usda@)", "")),
        &["nothing to render", "cycle"],
    );
    assert_refused(
        "a.usda",
        layer(&prim(
            "PointInstancer 'a'",
            "rel prototypes = </a>\nint[] protoIndices = [0]\npoint3f[] positions = [(0,0,0)]",
        )),
        &["limit"],
    );
}
