from support.sandboxes import bench, tiny_bundle

__all__ = ["bench", "tiny_bundle"]
