"""The figures of the Learn tab."""
