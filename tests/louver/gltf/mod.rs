//! The glTF importer.
