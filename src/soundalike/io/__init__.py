"""Audio, label files and exports."""
