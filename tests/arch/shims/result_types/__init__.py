"""The type that nvcc gives to each call of a device function."""
