"""Scenes from arrays, and changes to them."""

import random

import louver
import numpy as np
import pytest
from conftest import FACES, SCENES, SQUARE, hills, moved, read

FRONT = louver.Camera.look_at((0, 0, 5), (0, 0, 0), ortho=2)
RED = louver.Material(base_color=(0.8, 0.1, 0.1), roughness=0.4)


def albedo(scene, size=2):
    return louver.render(scene, FRONT, size=size, spp=1, sampler="grid", aovs="albedo").albedo


def test_a_matte_square_under_a_sun_has_its_closed_form():
    scene = louver.Scene()
    scene.add_mesh(SQUARE, FACES, louver.Material(base_color=(0.5, 0.25, 1), specular=0))
    sun = scene.add_light(louver.Light.sun((0, 0, -1), np.pi))
    assert np.allclose(louver.render(scene, FRONT, size=4, spp=1).color, (0.5, 0.25, 1), rtol=1e-3)
    scene.set_light(sun, None)
    scene.environment = (2, 2, 2)
    assert np.allclose(louver.render(scene, FRONT, size=4, spp=16).color, (1, 0.5, 2), rtol=1e-3)
    scene.environment = np.full((4, 8, 3), 4.0)
    assert np.allclose(louver.render(scene, FRONT, size=4, spp=16).color, (2, 1, 4), rtol=1e-3)


@pytest.mark.parametrize("kind", [np.uint8, np.int64, np.uint16, np.float16, np.float64, "file"])
def test_a_texture_has_its_first_row_at_the_top(kind):
    texels = np.array([[[1, 0, 0], [0, 1, 0]], [[0, 0, 1], [1, 1, 0]]])
    top = {np.uint16: 65535, np.float16: 1, np.float64: 1}.get(kind, 255)
    path = SCENES / "textures/checker.png"
    scene = louver.Scene()
    material = louver.Material(base_color=path if kind == "file" else (texels * top).astype(kind))
    part = scene.add_mesh(SQUARE, FACES, material, uvs=SQUARE[:, :2] / 2 + 0.5)
    seen = albedo(scene, 16 if kind == "file" else 2)
    if kind == "file":
        scene.set_material(part, louver.Material(textures={"base_color": read(path)}))
        assert seen.std() > 0.05 and np.array_equal(albedo(scene, 16), seen)
    else:
        assert np.allclose(seen, texels, atol=0.05)


def test_colours_and_face_materials_show():
    scene = louver.Scene()
    plain = [louver.Material(base_color=color, specular=0) for color in ("red", "blue")]
    part = scene.add_mesh(SQUARE, FACES, plain, face_materials=[1, 0])
    assert np.allclose(albedo(scene)[[0, 1], [0, 1]], [(1, 0, 0), (0, 0, 1)], atol=0.01)
    scene.remove(part)
    levels = np.full((4, 4), (255, 188, 0, 255), np.uint8)
    part = scene.add_mesh(SQUARE, FACES, colors=levels)
    scene.add_instance(part, moved(x=9))
    scene.set_material(part, louver.Material(base_color=0.5, specular=0))
    assert np.allclose(albedo(scene), (0.5, 0.25, 0), atol=0.01)


def test_any_type_and_any_strides_give_the_same_mesh():
    vertices, faces = hills(6)
    vertices = vertices.astype(np.float16)
    packed = np.zeros(len(vertices), [("flag", "u1"), ("at", "f4", 3)])
    packed["at"] = vertices
    films = []
    for own, indices in [
        (vertices.astype(np.float32), faces.astype(np.uint32)),
        (vertices, faces.astype(np.int8)),
        (np.asfortranarray(vertices, ">f8"), faces.astype(">u2")),
        (packed["at"], np.repeat(faces, 2, 1)[:, ::2].astype(np.uint64)),
        (vertices[::-1].astype(float).copy()[::-1], faces.astype(float)),
        (vertices.tolist(), faces.tolist()),
    ]:
        scene = louver.Scene()
        scene.add_mesh(own, indices)
        films.append(louver.render(scene, size=16, spp=1).color)
    assert all(np.array_equal(film, films[0]) for film in films) and films[0].std() > 0.01


def test_a_model_far_from_zero_keeps_its_detail():
    far = np.array([4e6, 5e6, 100])
    depths = []
    for shift in (0 * far, far):
        scene, (vertices, faces) = louver.Scene(), hills(20)
        scene.add_mesh(vertices + shift, faces)
        camera = louver.Camera.look_at(np.add(shift, (0.5, 0.5, 1)), np.add(shift, (0.5, 0.5, 0)))
        depths.append(louver.render(scene, camera, size=16, aovs="depth").depth)
    assert depths[0].min() > 0 and np.allclose(*depths, atol=1e-5)


def test_ids_stay_as_shapes_come_and_go():
    scene = louver.Scene()
    square = scene.add_mesh(SQUARE, FACES, name="square")
    balls = scene.add_points([[5, 0, 0], [8, 0, 0]], colors=[[1.0, 0, 0], [0, 1.0, 0]], radius=[1, 0.5])
    copy = scene.add_instance("square", moved(x=12, z=-1))
    twice = scene.add(scene, moved(y=10, scale=2))
    assert (square, balls, copy, twice) == (1, 2, 3, range(4, 7))
    assert scene.names == {1: "square", 4: "square"}
    origins = [[0, 0, 5], [5, 0, 5], [8, 0, 5], [12, 0, 5], [0, 10, 5], [16, 10, 5], [24, 10, 5]]
    hits = scene.cast(origins, (0, 0, -1))
    assert hits.id.tolist() == [1, 2, 2, 3, 4, 5, 6] and np.allclose(hits.distance, [5, 4, 4.5, 6, 5, 4, 7])
    scene.remove([square, balls])
    scene.set_transform(twice, moved(y=10, z=1, scale=2))
    hits = scene.cast(origins, (0, 0, -1))
    assert hits.id.tolist() == [0, 0, 0, 3, 4, 5, 6] and np.allclose(hits.distance[3:], [6, 4, 3, 6])


def model_of_parts():
    model = louver.load(SCENES / "hop.gltf")
    model.add(louver.load(SCENES / "meshes/gem.obj"), moved(x=1))
    model.add_mesh(*hills(5), transform=moved(z=1, scale=2))
    return model


@pytest.mark.parametrize("base", ["gems.toml", "materials.toml", "hop.gltf"])
def test_what_was_built_before_changes_no_pixel(base):
    draw = random.Random(base)
    model, (vertices, faces) = model_of_parts(), hills(5)
    glow = louver.Material(emission=3, base_color=np.eye(3)[None])
    skies = [None, "studio", np.random.default_rng(0).random((4, 8, 3)) ** 4]

    def change():
        place = moved(*[draw.uniform(-2, 2) for _ in range(3)], draw.choice([1, -0.7]), (draw.random(), 1, 0))
        material, sky, time = draw.choice([RED, glow]), draw.choice(skies), draw.random()
        part, lamp = draw.choice([1, *ids]), louver.Light.point(place[:3, 3] + 3, 20)
        return draw.choice(
            [
                lambda scene: scene.add_mesh(vertices, faces, material, uvs=vertices[:, :2], transform=place),
                lambda scene: scene.add(model, place)[0],
                lambda scene: scene.add_instance(part, place),
                lambda scene: scene.set_transform(part, place),
                lambda scene: scene.set_material(part, material),
                lambda scene: scene.add_light(lamp) * 0,
                lambda scene: setattr(scene, "environment", sky),
                lambda scene: setattr(scene, "time", time),
            ]
        )

    kept, changes, ids = louver.load(SCENES / base), [], []
    for _ in range(24):
        changes.append(change())
        ids += filter(None, [changes[-1](kept)])
        fresh = louver.load(SCENES / base)
        for earlier in changes:
            earlier(fresh)
        one, other = (
            louver.render(scene, size=20, spp=2, bounces=1, aovs=("id", "albedo")) for scene in (kept, fresh)
        )
        assert np.array_equal(one.color, other.color) and np.array_equal(one.id, other.id)


def test_a_moved_model_is_where_its_own_scene_would_have_it():
    model, place = model_of_parts(), moved(3, -2, 1, -1.5, (0.4, 1, 0.2))
    scene = louver.Scene()
    scene.set_transform(scene.add(model), place)
    random_points = np.random.default_rng(1).uniform(*model.bounds, (2, 2000, 3))
    origins, directions = random_points[0] * 3, random_points[1] - random_points[0] * 3
    expected = model.cast(origins, directions)
    hits = scene.cast(origins @ place[:3, :3].T + place[:3, 3], directions @ place[:3, :3].T)
    is_hit = (expected.id > 0) & (hits.triangle == expected.triangle)
    assert (hits.id == expected.id).mean() > 0.995 and is_hit.mean() > 0.3
    assert np.allclose(hits.distance[is_hit], expected.distance[is_hit], atol=1e-4)
    assert np.allclose(hits.normal[is_hit], expected.normal[is_hit] @ place[:3, :3].T / 1.5, atol=1e-3)


def test_geometric_aovs_shade_nothing_until_the_colour_is_used():
    scene = louver.load(SCENES / "materials.toml")
    whole = louver.render(scene, size=24, aovs=("depth", "id", "normal", "albedo"))
    for aovs in [("depth", "id"), ("depth", "normal")]:
        film = louver.render(scene, size=24, aovs=aovs)
        assert film.stats["rays"]["total"] == film.stats["rays"]["camera"]
        assert all(np.array_equal(getattr(film, name), getattr(whole, name)) for name in aovs)
    assert louver.render(scene, size=24, aovs=("color", "depth")).stats["rays"] == whole.stats["rays"]
    scene.remove(1)
    assert np.array_equal(film.color, whole.color) and film.stats["rays"] == whole.stats["rays"]
    with pytest.raises(AttributeError, match="aovs"):
        _ = film.albedo


def test_out_takes_the_colours_whatever_its_strides():
    scene, around = louver.load(SCENES / "starter.toml"), np.zeros((3, 40, 24), np.float32)
    out = around.transpose(2, 1, 0)[:, ::2]
    for blur in (0, 1):
        film = louver.render(scene, size=(20, 24), spp=2, aovs="depth", blur=blur, out=out)
        assert film.color is out and not around[:, 1::2].any()
        assert np.array_equal(out, louver.render(scene, size=(20, 24), spp=2, blur=blur).color)


def test_media_follow_beer_and_lambert():
    view = {"eye": (0, 0, 5), "look_at": (0, 0, 0), "ortho": 1, "size": 16, "spp": 256, "env": 1}
    density = np.zeros((16, 16, 16))
    density[8:, :8] = 2
    scene = louver.Scene()
    scene.add_volume(louver.Medium(absorption=(0.25, 0.5, 1), density=density))
    color = louver.render(scene, **view).color
    assert np.allclose(color[10:14, 10:14].mean((0, 1)), np.exp([-0.5, -1, -2]), atol=0.02)
    assert (color[:6] == 1).all() and (color[:, :6] == 1).all()

    scene = louver.Scene()
    corners = np.concatenate([SQUARE + np.array([0, 0, 1]), SQUARE[::-1] - np.array([0, 0, 1])])
    slab = scene.add_mesh(
        corners,
        np.concatenate([FACES, FACES + 4]),
        louver.Material(type="none", medium=louver.Medium(absorption=0.5)),
    )
    assert np.allclose(louver.render(scene, **view).color, np.exp(-1), atol=0.01)
    scene.set_material(slab, louver.Material(emission=1, base_color=0, specular=0))
    scene.medium = louver.Medium(absorption=0.25)
    assert np.allclose(louver.render(scene, **view | {"env": 0}).color, np.exp(-1), atol=0.01)


def test_curves_take_rows_or_counts():
    strands = np.array([[[-2, y, 0], [2, y, 0]] for y in (-0.25, 0.25)])
    view = {"eye": (0, 0, 5), "look_at": (0, 0, 0), "ortho": 1, "size": 16, "spp": 64, "env": 1}
    black = louver.Material(base_color=0, specular=0)
    for positions, counts in [(strands, None), (strands.reshape(-1, 3), [2, 2])]:
        scene = louver.Scene()
        scene.add_curves(positions, 0.05, black, counts=counts)
        assert abs(louver.render(scene, **view).color.mean() - 0.8) < 0.005
    scene.set_material(1, louver.Material(type="hair", eumelanin=0))
    assert abs(louver.render(scene, **view).color.mean() - 1) < 0.01


@pytest.mark.parametrize(
    ("make", "saying"),
    [
        (lambda: louver.Medium(density=np.ones((4, 4))), "density"),
        (lambda: louver.Medium(density=np.full((2, 2, 2), np.nan)), "not finite"),
        (lambda: louver.Medium(anisotropy=1), "anisotropy"),
        (lambda: louver.Scene().add_volume(louver.Medium(1)), "needs a density"),
        (lambda: louver.Material(medium=3), "expected a Medium"),
        (lambda: louver.Scene().add_curves(np.zeros((5, 3)), basis="bezier"), "4, 7, 10"),
    ],
)
def test_broken_media_and_curves_are_refused(make, saying):
    with pytest.raises(louver.ArgumentError, match=saying):
        make()


def test_the_shutter_blurs_only_the_picture_that_asks():
    scene = louver.load(SCENES / "hop.gltf", time=0.2)
    sharp, blurred, again = (louver.render(scene, size=32, spp=4, shutter=s).color for s in (None, 0.3, None))
    assert (sharp == again).all() and np.abs(sharp - blurred).max() > 0.1
