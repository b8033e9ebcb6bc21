//! Part of Tephrite.
