//! The stateful stack that corrects a pose between blending and skinning.
