//! The public API.

use louver::{ErrorKind, Options, Renderer, Scene};

use crate::support::{CLASSIC, Folder};

#[test]
fn one_world_renders_many_cameras_into_the_callers_buffer() {
    let (scene, renderer) = (Scene::load(CLASSIC).unwrap(), Renderer::new(&Options::default()).unwrap());
    let (world, mut settings) = (renderer.build(&scene).unwrap(), scene.settings());
    settings.size = [48, 32];
    let (mut camera, mut pixels) = (scene.camera(settings.size), vec![f32::NAN; settings.buffer_len()]);
    for x in [40.0, 10.0] {
        camera.position[0] = x;
        renderer.render(&world, &camera, &settings, &mut pixels).unwrap();
        assert_eq!(
            pixels,
            Folder::new().render(CLASSIC, &format!("--size 48x32 --eye {x},40,40")).pixels.as_flattened()
        );
    }

    let short = renderer.render(&world, &camera, &settings, &mut pixels[1..]).unwrap_err();
    assert!(short.kind() == ErrorKind::Usage && short.to_string().contains("4608"));
    camera.position[0] = f64::NAN;
    assert_eq!(
        renderer.render(&world, &camera, &settings, &mut pixels).unwrap_err().kind(),
        ErrorKind::Usage
    );
}
