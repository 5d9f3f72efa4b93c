"""Who is who: recognising animals after contact or absence."""
