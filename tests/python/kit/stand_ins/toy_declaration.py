from types import MappingProxyType

from xpsim.frameworks import Framework


class Toy(Framework):
    name = "toy"
    title = "Toy"
    aliases = ("plaything",)
    _grading_environment = MappingProxyType({"TOY_VERSION": "declared"})

    def device_name(self, device):
        return device.name
