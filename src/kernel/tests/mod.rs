mod chi_square;
mod lights;
mod lobes;
mod traversal;
