"""Which addresses are on the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_network
from typing import TypeAlias

Address: TypeAlias = IPv4Address | IPv6Address

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_MISTAKEN_FOR_PUBLIC = (
    ip_network("192.0.0.0/24"),  # By Python before 3.11.10.
    ip_network("168.63.129.16/32"),  # Azure's address for a machine's own host.
)


def is_public(address: Address) -> bool:
    """An IPv6 address that leads to an IPv4 one is judged as that."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        return address in _GLOBAL_UNICAST and address.is_global
    is_special = address.is_multicast or any(address in network for network in _MISTAKEN_FOR_PUBLIC)
    return address.is_global and not is_special
