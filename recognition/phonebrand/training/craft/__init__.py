"""Fine-tunes CRAFT from word boxes and their text, by weak supervision (Baek et al., 2019)."""
