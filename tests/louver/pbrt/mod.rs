//! The pbrt importer.
