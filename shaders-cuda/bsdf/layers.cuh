// The lobes besides the diffuse one, stacked from the top: coat, sheen, gloss, glass.
//
// Each layer passes down what its albedo leaves of the view's light, so no energy is made or lost.
#pragma once

#include "../paint.cuh"
#include "../sampler.cuh"
#include "albedo.cuh"
#include "glass.cuh"
#include "gloss.cuh"
#include "normals.cuh"
#include "sheen.cuh"

namespace bsdf {

// What the layers are made from.
struct Recipe {
    const Paint& paint;
    const Meeting& meeting;
    Vector color;
    // With the normal map in it.
    Vector normal;

    // Makes the two `parts` of a gloss's albedo exact for a mirror, and returns the share that is lost.
    static INLINE float lost_share(const Facets& facets, Row<float, 2>& parts) {
        if (!facets.sharp) return recip(fmaxf(parts[0] + parts[1], 0.01f)) - 1.0f;
        float slant = schlick(facets.view.z);
        parts = {1.0f - slant, slant};
        return 0.0f;
    }

    // Returns its albedo.
    INLINE float coat(Gloss& lobe) const {
        float weight = paint.values.coat, roughness = paint.values.coat_roughness;
        Vector own = meeting.normal;
        if (paint.has(feature::COAT_NORMAL_MAP))
            own = meeting.bumped(paint.values.coat_normal, paint.fixed().coat_normal_scale);
        Basis basis = Basis::around(meeting.safe(own));
        Facets facets = Facets::of(meeting.view_in(basis), roughness * roughness, roughness * roughness);
        Row<float, 2> parts = albedo::look_up(paint.world, albedo::GLOSS, facets.view.z, roughness);
        Vector grazing = splat(weight * fmaf(lost_share(facets, parts), COAT_REFLECTANCE, 1.0f));
        lobe = {basis, facets, grazing * COAT_REFLECTANCE, grazing};
        return lobe.reflectance(parts).x;
    }

    // Returns its albedo. The `lobe` has its normal and view already.
    INLINE Vector sheen(float light, Sheen& lobe) const {
        float roughness = fmaxf(paint.values.sheen_roughness, SMOOTHEST_SHEEN);
        float share = albedo::look_up(paint.world, albedo::SHEEN, dot(lobe.view, lobe.normal), roughness)[0];
        // This visibility term can reflect more than arrives, at grazing angles.
        lobe.weight = paint.values.sheen * (light / fmaxf(share, 1.0f));
        lobe.exponent = recip(roughness * roughness);
        return lobe.weight * share;
    }

    // The metal and the shine of the non-metal, with `weights` in that order. Returns their albedo, and the
    // share of its light that the non-metal has `reflected`.
    INLINE Vector gloss(Basis basis, float roughness, Row<float, 2> weights, Gloss& lobe,
                        float& reflected) const {
        float across = roughness * roughness, along = across, strength = paint.values.anisotropy.z;
        if (paint.has(feature::ANISOTROPIC)) {
            float x = paint.values.anisotropy.x - 0.5f, y = paint.values.anisotropy.y - 0.5f;
            float cosine = paint.fixed().rotation[0], sine = paint.fixed().rotation[1];
            basis = meeting.aligned(basis, {x * cosine - y * sine, x * sine + y * cosine, 0.0f});
            along = lerp(across, 1.0f, strength * strength);
        }
        Facets facets = Facets::of(meeting.view_in(basis), along, across);
        Row<float, 2> parts = paint.has(feature::ANISOTROPIC)
                                  ? albedo::anisotropic(paint.world, facets.view, roughness, strength)
                                  : albedo::look_up(paint.world, albedo::GLOSS, facets.view.z, roughness);
        float lost = lost_share(facets, parts), specular = paint.values.specular;

        Vector facing = min(paint.values.reflectance, 1.0f) * specular;
        // What is lost comes back in the colour of one more reflection (Turquin 2019).
        Vector metal = scale_add(color, lost, splat(1.0f)), shine = scale_add(facing, lost, splat(1.0f));
        Gloss own = {basis, facets, facing * shine, shine * (specular * paint.fixed().grazing)};
        lobe = {basis, facets, scale_add(color * metal, weights[0], own.facing * weights[1]),
                scale_add(metal, weights[0], own.grazing * weights[1])};
        reflected = fminf(max_component(own.reflectance(parts)), 1.0f);
        return lobe.reflectance(parts);
    }

    // Returns about its albedo. The `lobe` has its basis already.
    INLINE float glass(float roughness, float weight, Glass& lobe) const {
        bool solid = paint.has(feature::SOLID), inside = meeting.inside;
        float ior = paint.fixed().ior;
        // A sheet blurs less as its index nears that of air.
        if (!solid) roughness = roughness * sqrtf(saturate((ior - 1.0f) * 2.0f));
        Facets facets = Facets::of(meeting.view_in(lobe.basis), roughness * roughness, roughness * roughness);
        u32 table = solid ? paint.fixed().glass_table : albedo::GLOSS;
        Row<float, 2> pair = albedo::look_up(paint.world, table, facets.view.z, roughness);
        float a = pair[0], b = pair[1];
        float kept = facets.sharp ? 1.0f : fmaxf(solid ? (inside ? b : a) : a + b, 0.01f);
        float ratio = inside ? recip(ior) : ior;
        Vector reflected = splat(weight / kept);
        // Radiance is denser in a denser medium.
        Vector transmitted = color * reflected * (solid ? recip(ratio * ratio) : 1.0f);
        lobe = {lobe.basis, facets, solid, ratio, paint.values.specular, reflected, transmitted};
        return weight * (solid ? 1.0f : mean(color));
    }
};

// The gloss, then the coat. It is indexed, so it lies on the stack: the registers cannot hold every lobe, and
// this way only the surfaces that have these two pay for the memory.
using Room = Row<Gloss, 2>;

struct Layers {
    Room& glosses;
    Glass glass;
    Sheen sheen;
    // That each is the one to be sampled. Where it is 0, the lobe means nothing.
    float gloss_chance, coat_chance, glass_chance, sheen_chance;
    // What is left for the diffuse lobe, and the chance of sampling that.
    Vector diffuse;
    float matte_chance;

    // The chances must be zero.
    INLINE void build(const Recipe& recipe) {
        const Paint& paint = recipe.paint;
        float metallic = paint.values.metallic, roughness = paint.values.roughness;
        Basis basis = Basis::around(recipe.meeting.safe(recipe.normal));
        // Outside the branches, so that the lobes can share these registers.
        glass.basis = basis;
        sheen.normal = basis.normal();
        sheen.view = recipe.meeting.view;
        float light = 1.0f;
        if (paint.has(feature::COAT)) {
            coat_chance = recipe.coat(glosses[1]);
            light = 1.0f - coat_chance;
        }
        if (paint.has(feature::SHEEN)) {
            Vector albedo = recipe.sheen(light, sheen);
            sheen_chance = mean(albedo);
            light = light - max_component(albedo);
        }
        light = fmaxf(light, 0.0f);
        bool is_solid = paint.has(feature::SOLID);
        float non_metal = light * (1.0f - metallic), transmission = paint.values.transmission;
        // A solid does its own reflecting.
        float solid = non_metal * (is_solid ? transmission : 0.0f), under = non_metal - solid;
        if (paint.has(feature::GLOSS)) {
            float reflected;
            gloss_chance =
                mean(recipe.gloss(basis, roughness, {light * metallic, under}, glosses[0], reflected));
            under = under * (1.0f - reflected);
        }
        float sheet = under * (is_solid ? 0.0f : transmission);
        if (paint.has(feature::GLASS)) glass_chance = recipe.glass(roughness, solid + sheet, glass);
        diffuse = recipe.color * (under - sheet);
        matte_chance = mean(diffuse);
        share_out_chances();
    }

    INLINE void share_out_chances() {
        float total =
            fmaxf(gloss_chance + coat_chance + sheen_chance + glass_chance + matte_chance, MIN_POSITIVE);
        // Most are zero, for which a GPU's exact division takes its slow way.
        auto share = [&](float& chance) {
            if (chance != 0.0f) chance /= total;
        };
        share(gloss_chance);
        share(coat_chance);
        share(sheen_chance);
        share(glass_chance);
        share(matte_chance);
    }

    // Adds these lobes to the diffuse one's `sum`.
    INLINE void add_to(Scattering& sum, Vector direction) const {
        if (sheen_chance > 0.0f) sum.add(sheen.evaluate(direction), sheen_chance);
#pragma unroll 1
        for (u32 index = gloss_chance > 0.0f ? 0 : 1; index < (coat_chance > 0.0f ? 2 : 1); index++) {
            sum.add(Gloss(glosses[index]).evaluate(direction), index == 0 ? gloss_chance : coat_chance);
        }
        if (glass_chance > 0.0f) sum.add(glass.evaluate(direction), glass_chance);
    }

    // For a `u` that is past the diffuse lobe's chance.
    INLINE Bounce sample(float u, float v, float choice) const {
        float coat_start = matte_chance + gloss_chance, sheen_start = coat_start + coat_chance;
        float glass_start = sheen_start + sheen_chance;
        auto numbers = [&](float start, float chance) {
            return Row<float, 2>{sampler::stretch(u, start, chance), v};
        };
        if (u < sheen_start) {
            bool is_coat = u >= coat_start;
            float start = is_coat ? coat_start : matte_chance, chance = is_coat ? coat_chance : gloss_chance;
            return Gloss(glosses[is_coat]).sample(numbers(start, chance)).over(chance);
        }
        if (u < glass_start) return sheen.sample(numbers(sheen_start, sheen_chance)).over(sheen_chance);
        if (!(glass_chance > 0.0f)) return {};
        return glass.sample(numbers(glass_start, glass_chance), choice).over(glass_chance);
    }
};

} // namespace bsdf
