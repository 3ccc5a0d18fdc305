"""The scale on which the target is fitted: its values in, the fitted scale out, and back."""
