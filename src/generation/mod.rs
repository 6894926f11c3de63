//! What the commands that run models share.
