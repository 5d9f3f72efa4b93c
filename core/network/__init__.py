"""A pretrained network that proposes boxes. What is an animal is decided elsewhere."""
