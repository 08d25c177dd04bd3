"""The chunk manager through which xarray uses shoal."""
