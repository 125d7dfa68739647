#!/usr/bin/env bash
# Checks a louver binary on a GPU within five minutes. It needs bash, awk and coreutils, and no other file.
#
#     gpu-check.sh LOUVER [DEVICE] [FOLDER]
#
# DEVICE is cuda or cuda:N. FOLDER keeps the scenes, pictures, reports and log. The exit status is 1 if a check
# fails, and 4 if the GPU cannot render at all. A missed speed target is shown, but is no failure.
set -uo pipefail
export LC_ALL=C

if [[ ! -f ${1:-} || ! -x $1 ]]; then
    echo "usage: $0 LOUVER [DEVICE] [FOLDER]" >&2
    exit 2
fi
louver=$(realpath "$1") device=${2:-cuda}
folder=${3:-$(mktemp -d)}
[[ -n ${3:-} ]] || trap 'rm -rf "$folder"' EXIT
mkdir -p "$folder" && folder=$(realpath "$folder") && cd "$folder" || exit 5
DEADLINE=285 status=0

# Runs a command for at most the time that is left, with its output in last.txt and in log.txt.
run() {
    local left=$((DEADLINE - SECONDS)) code=124
    : >last.txt
    if ((left > 0)); then
        timeout --kill-after 5 $left "$@" >last.txt 2>&1
        code=$?
    fi
    ((code != 124)) || echo "out of time" >>last.txt
    { echo "\$ $*"; cat last.txt; } >>log.txt
    return $code
}

row() { printf '%-29s %-48s %s\n' "$@"; }

failed() {
    row "$1" "${2:-$(tail -n 1 last.txt)}" FAILED
    status=1
}

# The first value of a key in a JSON report.
field() { awk -F'": ' -v key="\"$1" '$1 ~ key "$" { gsub(/^"|"?,?$/, "", $2); print $2; exit }' "$2"; }

write_scenes() {
    cat >classic.toml <<'END'
render = { integrator = "whitted", size = [512, 512], spp = 4, sampler = "grid", bounces = 2 }
output = { tone_map = "none", transfer = "linear" }
camera = { position = [40, 40, 40], look_at = [0, 0, 0], up = [0, 0, 1], fov = 38.61502 }
world.background = [0.0, 0.1, 0.1]
lights = [
    { type = "point", position = [5, 5, 20], color = [0.7, 0.5, 0.5], falloff = "none" },
    { type = "point", position = [10, 10, 20], color = 0.8, falloff = "none" },
]
shapes = [
    { type = "sphere", center = [5, 0, 5], radius = 3, material = "pearl" },
    { type = "sphere", center = [20, 15, 15], radius = 3, material = "glass" },
    { type = "sphere", center = [5, 10, 5], radius = 3, material = "jade" },
    { type = "rectangle", corner = [0, 0, 0], edges = [[0, 0, 20], [20, 0, 0]], material = "grey" },
    { type = "rectangle", corner = [0, 0, 0], edges = [[20, 0, 0], [0, 20, 0]], material = "red" },
    { type = "rectangle", corner = [0, 0, 0], edges = [[0, 20, 0], [0, 0, 20]], material = "blue" },
]
[materials]
pearl = { type = "phong", color = 0.8, ambient = 0.1, diffuse = 0.8, specular = 0.8, shininess = 30, reflect = 0.12 }
jade = { type = "phong", color = [0.4, 0.8, 0.6], ambient = 0.1, diffuse = 0.8, specular = 0.1, shininess = 30, reflect = 0.02 }
glass = { type = "phong", color = [0.8, 0.6, 0.4], ambient = 0.1, specular = 1, shininess = 30, reflect = 1, transmit = 1, ior = 1.5 }
grey = { type = "phong", color = 0.6, ambient = 0.1, diffuse = 0.8, reflect = 0.1 }
red = { type = "phong", color = [0.6, 0.1, 0.1], ambient = 0.1, diffuse = 0.8, reflect = 0.1 }
blue = { type = "phong", color = [0.1, 0.1, 0.6], ambient = 0.1, diffuse = 0.8, reflect = 0.1 }
END
    # The mesh fills most of the frame, so that few of the rays that are counted are trivial.
    cat >million.toml <<'END'
render = { integrator = "whitted", size = [1920, 1080], spp = 16, bounces = 1 }
camera = { position = [0, 2.1, 2.3], look_at = [0, -0.2, 0.2], fov = 36 }
world.environment = [0.3, 0.4, 0.6]
lights = [{ type = "directional", direction = [1, -1.5, -0.5] }]
materials.glaze = { type = "phong", color = [0.9, 0.5, 0.2], ambient = 0.1, diffuse = 0.7, specular = 0.4, shininess = 40, reflect = 0.2 }
shapes = [{ type = "mesh", file = "million.obj", material = "glaze" }]
END
    cat >instances.toml <<'END'
render = { integrator = "whitted", spp = 5, bounces = 6 }
world.environment = [0.5, 0.6, 0.8]
lights = [{ type = "point", position = [3, 20, 9], intensity = 400 }]
materials.glass = { type = "phong", diffuse = 0.2, specular = 1, shininess = 80, reflect = 1, transmit = 0.8, ior = 1.5 }
[[shapes]]
type = "mesh"
file = "coarse.obj"
material = "glass"
normals = "smooth"
repeat = [{ count = 4, translate = [3.5, 0, 0] }, { count = 3, translate = [0, 1.5, 0], rotate = [0, 25, 0] }]
[[shapes]]
type = "rectangle"
corner = [-3, -1, -12]
edges = [[0, 0, 16], [17, 0, 0]]
END
    # Every lobe and every kind of light, with an emissive mesh for a deep light tree.
    cat >paths.toml <<'END'
render = { integrator = "path", spp = 16, bounces = 8 }
camera = { position = [0, 5, 11], look_at = [0, 0, 0], fov = 30, aperture = 0.05 }
world = { environment = "studio", ground = true }
lights = [
    { type = "directional", direction = [1, -1.2, -0.3], angular_size = 4, intensity = 0.8 },
    { type = "spot", position = [3, 5, 1], direction = [-1, -4, 0], outer_angle = 25, intensity = 30 },
]
shapes = [
    { type = "mesh", file = "coarse.obj", material = "lamp", scale = 0.4, translate = [0, 1.6, -2] },
    { type = "mesh", file = "coarse.obj", material = "frosted", normals = "smooth", translate = [-2.8, 0, -1] },
    { type = "mesh", file = "coarse.obj", material = "lacquer", normals = "smooth", translate = [2.8, 0, -1] },
    { type = "rectangle", corner = [-2, -0.6, 3], edges = [[4, 0, 0], [0, 0, -6]], material = "velvet" },
    { type = "sphere", center = [-3, 0.1, 2], radius = 0.7, material = "brushed" },
    { type = "sphere", center = [-1, 0.1, 2], radius = 0.7, material = "glass" },
    { type = "sphere", center = [1, 0.1, 2], radius = 0.7, material = "bubble" },
    { type = "sphere", center = [3, 0.1, 2], radius = 0.7, material = "ghost" },
    { type = "sphere", center = [0, 0, 0], radius = 0.3, material = "lamp" },
]
[materials]
lamp = { type = "pbr", emission = [4, 2, 0.7] }
frosted = { type = "pbr", roughness = 0.3, transmission = 1, absorption = [1.6, 0.3, 0.6] }
lacquer = { type = "pbr", base_color = [0.6, 0.02, 0.03], metallic = 0.8, roughness = 0.45, clearcoat = 1 }
velvet = { type = "pbr", base_color = [0.1, 0.1, 0.3], sheen_color = 0.7, sheen_roughness = 0.45 }
brushed = { type = "pbr", base_color = 0.9, metallic = 1, roughness = 0.15, anisotropy = 0.7 }
glass = { type = "pbr", roughness = 0, transmission = 1, solid = true }
bubble = { type = "pbr", base_color = [1, 0.85, 0.6], roughness = 0.1, transmission = 1 }
ghost = { type = "pbr", base_color = [0.1, 0.5, 0.7], alpha = 0.45 }
END
    # Whitted has another kernel for the shadow catcher.
    sed 's/integrator = "path"/integrator = "whitted"/' paths.toml >ground.toml
    torus 1000 500 >million.obj && torus 40 20 >coarse.obj
}

# A bumpy torus of $1 × $2 quads.
torus() {
    awk -v around="$1" -v across="$2" 'BEGIN {
        turn = 8 * atan2(1, 1)
        for (i = 0; i < around; i++) for (j = 0; j < across; j++) {
            u = turn * i / around; v = turn * j / across
            tube = 0.55 + 0.04 * sin(14 * u + 3 * v) * sin(9 * v); out = 1 + tube * cos(v)
            printf "v %.6f %.6f %.6f\n", out * cos(u), tube * sin(v), out * sin(u)
        }
        for (i = 0; i < around; i++) for (j = 0; j < across; j++) {
            here = i * across + 1; there = (i + 1) % around * across + 1; k = (j + 1) % across
            print "f", here + j, here + k, there + k, there + j
        }
    }'
}

# The least share of pixels that must be within one level.
check_parity() {
    local scene=$1 least=$2 name="parity, $1"
    local render=("$louver" render "$scene.toml" --size "$parity_size")
    if ! { run "${render[@]}" -o "$scene-cpu.png" && run "${render[@]}" -o "$scene-gpu.png" --device "$device"; }; then
        failed "$name"
        return
    fi
    run "$louver" compare "$scene-cpu.png" "$scene-gpu.png" --tolerance 1 --min-share "$least"
    local code=$? share
    share=$(awk '/% of pixels/ { print $1 " of pixels within one level" }' last.txt)
    if ((code == 0)); then row "$name" "$share" ok; else failed "$name" "$share"; fi
}

check_sanitizer() {
    local sanitizer tool
    if ! sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer); then
        row compute-sanitizer "not installed" skipped
        return
    fi
    sanitize() {
        run "$sanitizer" --tool "$1" --error-exitcode 1 \
            "$louver" render "${@:2}" --size "$sanitized_size" --band-height 8 -o sanitized.exr --device "$device"
    }
    for tool in memcheck racecheck synccheck; do
        if sanitize $tool instances.toml && sanitize $tool paths.toml --spp 5 --aov normal --aov id &&
            sanitize $tool ground.toml --spp 2 --aov albedo; then
            row "compute-sanitizer, $tool" "no errors" ok
        else
            failed "compute-sanitizer, $tool"
        fi
    done
}

# The target, if there is one, is a condition on `ms` and `grays`, for an H100.
benchmark() {
    local scene=$1 target=${2:-} figures verdict
    if ! run "$louver" sweep "$scene.toml" --device "$device" --json "$scene-sweep.json" "${benchmark_flags[@]}"; then
        failed "speed, $scene"
        return
    fi
    IFS='|' read -r figures verdict < <(awk -v rays="$(field rays "$scene-sweep.json")" \
        -v kernel="$(field kernel_s "$scene-sweep.json")" -v wall="$(field median_s "$scene-sweep.json")" "BEGIN {
            ms = kernel * 1e3; grays = rays / kernel / 1e9
            printf \"kernel %.3f ms, %.3f Grays/s, wall %.1f ms|%s\n\", ms, grays, wall * 1e3, (${target:-1}) ? \"met\" : \"missed\"
        }")
    case $gpu in
    *stand-in*) verdict="not a GPU figure" ;;
    *H100*) verdict=${target:+$target: $verdict} ;;
    *) verdict="" ;;
    esac
    row "speed, $scene" "$figures" "$verdict"
}

"$louver" devices
write_scenes || exit 5
if ! run "$louver" render classic.toml --size 8x8 --device "$device" -o first.png --stats first.json; then
    cat last.txt >&2
    exit 4
fi
gpu=$(field name first.json) parity_size=640x360 sanitized_size=61x45 benchmark_flags=(--warmup 3 --runs 15)
if [[ $gpu == *stand-in* ]]; then
    parity_size=48x27 sanitized_size=13x11 benchmark_flags=(--warmup 0 --runs 1 --size 16x9)
fi

echo
row "check on $device" "$gpu" ""
for scene in classic instances million; do check_parity $scene 0.998; done
# The samples are the same, but a last bit that differs can send a path another way, and a pixel has many paths.
check_parity paths 0.99
check_parity ground 0.998
benchmark classic "ms < 0.3"
benchmark million "grays >= 2"
benchmark paths
check_sanitizer
row "time taken" "$SECONDS s" ""
exit $status
