"""Throwaway keys, images and servers, which the tools and the tests share."""
