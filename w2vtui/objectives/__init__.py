"""What each model minimises, a file for each: its terms, gradient, step, reference lines and formula."""
