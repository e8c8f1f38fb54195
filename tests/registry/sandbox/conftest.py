from support.catalogue import catalogue, new_machine
from support.sandboxes import bench, tiny_bundle

__all__ = ["bench", "catalogue", "new_machine", "tiny_bundle"]
