//! Imports and exports of histories.
