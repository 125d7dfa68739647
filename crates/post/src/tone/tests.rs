use super::*;

type Reference = ([f32; 3], [f32; 3]);

fn levels(simd: Simd, map: ToneMap, transfer: Transfer, channels: usize, values: &[f32]) -> Vec<u8> {
    let mut levels = vec![0; values.len() / channels * 3];
    let image = Image { size: [values.len() / channels, 1], channels, values };
    Tone { exposure: 0.0, map, transfer }.apply(simd, image, &mut levels);
    levels
}

/// Before rounding to levels.
fn assert_maps(map: ToneMap, references: &[Reference]) {
    for (simd, &(color, expected)) in Simd::available().flat_map(|s| references.iter().map(move |r| (s, r))) {
        let mut colors = Column3::zeroed();
        colors.set(0, color);
        let tone = Tone { exposure: 0.0, map, transfer: Transfer::Srgb };
        in_lanes(simd, Batch { tone, colors: &mut colors });
        let mapped = colors.get(0);
        let is_close = (0..3).all(|i| (mapped[i] - expected[i]).abs() < 1e-4);
        assert!(is_close, "{map:?} on {simd} takes {color:?} to {mapped:?}, not {expected:?}");
    }
}

/// The specification's equations, worked in `f64`. The second line is its promise about base colours.
#[test]
fn neutral_matches_its_specification() {
    assert_maps(
        ToneMap::Neutral,
        &[
            ([0.0, 0.0, 0.0], [0.0, 0.0, 0.0]),
            ([0.08, 0.5, 0.8], [0.04, 0.46, 0.76]),
            ([0.02, 0.02, 0.02], [0.0025, 0.0025, 0.0025]),
            ([0.18, 0.18, 0.18], [0.14, 0.14, 0.14]),
            ([1.0, 1.0, 1.0], [0.86909, 0.86909, 0.86909]),
            ([4.0, 4.0, 4.0], [0.98326, 0.98326, 0.98326]),
            ([16.0, 16.0, 16.0], [0.99627, 0.99627, 0.99627]),
            ([1.0, 0.0, 0.0], [0.88, 0.01556, 0.01556]),
            ([0.0, 1.0, 0.0], [0.01556, 0.88, 0.01556]),
            ([0.0, 0.0, 1.0], [0.01556, 0.01556, 0.88]),
            ([0.4, 0.25, 0.15], [0.36, 0.21, 0.11]),
            ([0.1, 0.2, 0.6], [0.06, 0.16, 0.56]),
            ([8.0, 3.0, 0.5], [0.99226, 0.6875, 0.53512]),
            ([0.45, 0.03, 0.04], [0.42563, 0.00562, 0.01562]),
            ([0.06, 0.02, 0.01], [0.05062, 0.01063, 0.00063]),
            ([0.02, 0.05, 0.12], [0.0025, 0.0325, 0.1025]),
        ],
    );
}

/// The values are OpenColorIO 2.6's, from `Linear BT.709` to `AgX Base` in Sobotka's configuration.
#[test]
fn agx_matches_its_authors_configuration() {
    assert_maps(
        ToneMap::Agx,
        &[
            ([0.005, 0.005, 0.005], [0.057, 0.05699, 0.05699]),
            ([0.02, 0.02, 0.02], [0.15833, 0.15831, 0.15831]),
            ([0.18, 0.18, 0.18], [0.50002, 0.49999, 0.49999]),
            ([1.0, 1.0, 1.0], [0.78754, 0.78751, 0.78751]),
            ([4.0, 4.0, 4.0], [0.93781, 0.9378, 0.9378]),
            ([16.0, 16.0, 16.0], [0.99954, 0.99954, 0.99954]),
            ([1.0, 0.0, 0.0], [0.7618, 0.2563, 0.25647]),
            ([0.0, 1.0, 0.0], [0.35582, 0.76819, 0.35582]),
            ([0.0, 0.0, 1.0], [0.35752, 0.3574, 0.76831]),
            ([0.4, 0.25, 0.15], [0.62495, 0.55633, 0.48838]),
            ([0.1, 0.2, 0.6], [0.46515, 0.54089, 0.6924]),
            ([8.0, 3.0, 0.5], [0.97044, 0.91584, 0.78953]),
            ([0.45, 0.03, 0.04], [0.63237, 0.27737, 0.30164]),
            ([0.06, 0.02, 0.01], [0.29086, 0.16318, 0.11595]),
            ([0.02, 0.05, 0.12], [0.2087, 0.29492, 0.41444]),
        ],
    );
}

/// The values are OpenColorIO 2.6's, for the view `ACES 1.0 - SDR Video` on an sRGB display, decoded.
#[test]
fn aces_matches_the_academys_transform() {
    assert_maps(
        ToneMap::Aces,
        &[
            ([0.005, 0.005, 0.005], [0.00027, 0.00027, 0.00027]),
            ([0.02, 0.02, 0.02], [0.00319, 0.00319, 0.00319]),
            ([0.18, 0.18, 0.18], [0.10406, 0.10406, 0.10406]),
            ([1.0, 1.0, 1.0], [0.62432, 0.62432, 0.62432]),
            ([4.0, 4.0, 4.0], [0.90128, 0.90128, 0.90128]),
            ([16.0, 16.0, 16.0], [0.99941, 0.99941, 0.99941]),
            ([1.0, 0.0, 0.0], [0.61021, -0.00757, 0.0019]),
            ([0.0, 1.0, 0.0], [0.08889, 0.63516, 0.02426]),
            ([0.0, 0.0, 1.0], [-0.02404, -0.00274, 0.64427]),
            ([0.4, 0.25, 0.15], [0.28449, 0.16947, 0.08811]),
            ([0.1, 0.2, 0.6], [0.04374, 0.12232, 0.43152]),
            ([8.0, 3.0, 0.5], [0.99373, 0.87411, 0.61466]),
            ([0.45, 0.03, 0.04], [0.25552, 0.00566, 0.01277]),
            ([0.06, 0.02, 0.01], [0.01705, 0.00349, 0.00135]),
            ([0.02, 0.05, 0.12], [0.00211, 0.01431, 0.05215]),
        ],
    );
}

#[test]
fn greys_rise_from_black_to_white_and_wild_values_stay_in_range() {
    let ramp: Vec<f32> = (-1600..1200).flat_map(|step| [(step as f32 / 100.0).exp2(); 3]).collect();
    let wild = [f32::NAN, -1.0, f32::NEG_INFINITY, f32::INFINITY, f32::MAX, 1e20];
    for (_, map) in ToneMap::NAMES {
        for transfer in [Transfer::Srgb, Transfer::Linear] {
            let greens: Vec<u8> =
                levels(Simd::best(), map, transfer, 3, &ramp).into_iter().skip(1).step_by(3).collect();
            assert!(greens.is_sorted(), "{map:?}");
            assert_eq!([greens[0], greens[greens.len() - 1]], [0, 255], "{map:?}");
            assert_eq!(levels(Simd::best(), map, transfer, 3, &wild), [0, 0, 0, 255, 255, 255], "{map:?}");
        }
    }
}

#[test]
fn alpha_is_divided_out_before_the_map() {
    for (_, map) in ToneMap::NAMES {
        let opaque = levels(Simd::best(), map, Transfer::Srgb, 3, &[2.0, 0.5, 0.25]);
        let pixels = [0.5, 0.125, 0.0625, 0.25, 0.3, 0.3, 0.3, 0.0];
        let expected = [opaque[0], opaque[1], opaque[2], 0, 0, 0];
        assert_eq!(levels(Simd::best(), map, Transfer::Srgb, 4, &pixels), expected, "{map:?}");
    }
}
