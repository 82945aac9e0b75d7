#!/usr/bin/env bash
# A compiler launcher: reuse_objects.sh BUILD COMPILER ARGUMENT...
# It takes xpsim's objects from the finished BUILD, where compiling them again would take minutes. One
# source of each library is still compiled, to show that its flags and paths are right in a subproject.
build=$1
shift
for argument; do
  [[ ${previous:-} == -o ]] && object=$argument
  previous=$argument
done
case $object in
  */seed.cpp.o | */registry.cpp.o | */behaviour.cpp.o) ;;
  xpsim/*) [[ -f $build/${object#xpsim/} ]] && exec cp "$build/${object#xpsim/}" "$object" ;;
esac
exec "$@"
