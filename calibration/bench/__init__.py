"""What this computer does with a frame: the whole command, and each stage."""
