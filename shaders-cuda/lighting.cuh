// The light that reaches Phong surfaces straight from one light.
#pragma once

#include "power.cuh"
#include "surface.cuh"

// A ray from a surface to a light.
struct Shadow {
    Ray ray;
    float reach;
    // To the shading normal.
    float cosine;
};

namespace lighting {

// Aims `shadow` at `light`, and says whether the light could add anything.
INLINE bool aim(const Material& material, const Surface& surface, const Light& light, Shadow& shadow) {
    Vector direction = light.vector;
    float rise = dot(surface.normal, direction), cosine = rise, reach = ENDLESS;
    if (light.flags & light::POINT) {
        Vector to_light = direction - surface.position;
        float squared = fmaxf(dot(to_light, to_light), MIN_POSITIVE), nearness = recip_sqrt(squared);
        direction = to_light * nearness;
        rise = dot(surface.normal, to_light);
        cosine = rise * nearness;
        // Just short, so that a light in the plane of a ceiling shines.
        reach = sqrtf(squared) * (1.0f - 4.0f * ROUNDING_BOUND);
    }
    // Whether a light reaches a point does not depend on the viewer: start on the light's side. The sign
    // must be the one that the test of a flat shape will find.
    float side = dot(surface.normal, direction);
    Vector origin = surface.position + flip_by(surface.escape, side);
    shadow = {{scale_add(surface.lift, mesh_surface::lift_share(side), origin), direction}, reach, cosine};
    // From behind, only the ambient term and a highlight can add anything.
    float from_behind = material.ambient + material.specular.x + material.specular.y + material.specular.z;
    return rise > 0.0f || ((light.flags & light::SHADOWS) && from_behind > 0.0f);
}

INLINE Vector phong(const Material& material, const Surface& surface, const Shadow& shadow, Vector arriving,
                    Vector before) {
    float cosine = fmaxf(shadow.cosine, 0.0f);
    Vector scattered = scale_add(arriving, material.diffuse * cosine, splat(material.ambient));
    Vector matte = mul_add(surface.color, scattered, before);
    if (!(material.lobes & lobe::HIGHLIGHT)) return matte;
    float highlight = power::pow(fminf(dot(surface.mirror, shadow.ray.direction), 1.0f), material.shininess);
    return mul_add(arriving, material.specular * highlight, matte);
}

// The share of a point light that its cone and its range let through. `along` is 0 at the cone's edge and 1
// where it is full; `far` is the square of the distance over the range.
INLINE float shaping(float along, u32 flags, float far) {
    along = saturate(along);
    float rest = flags & light::FOURTH_POWER ? along * along : 1.0f;
    return along * along * (flags & light::SMOOTHSTEP ? fmaf(along, -2.0f, 3.0f) : rest) *
           fmaxf(fmaf(-far, far, 1.0f), 0.0f);
}

// `radiance` with `light` added, which `shadow` has reached.
INLINE Vector add_light(const Material& material, const Surface& surface, const Light& light,
                        const Shadow& shadow, Vector radiance) {
    Vector arriving = light.color;
    if (light.flags & light::INVERSE_SQUARE) {
        // The ceiling keeps a surface that touches the light finite.
        arriving = min(arriving * recip(fmaxf(shadow.reach * shadow.reach, MIN_POSITIVE)), 1e24f);
    }
    if (light.flags & light::SHAPED) {
        float along = light.shift - dot(light.axis, shadow.ray.direction);
        arriving = arriving * shaping(along, light.flags, shadow.reach * shadow.reach * light.extent);
    }
    return phong(material, surface, shadow, arriving, radiance);
}

} // namespace lighting
