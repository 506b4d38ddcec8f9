//! The tuner: builder, ask and tell.
