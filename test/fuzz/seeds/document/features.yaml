base: &base {a: 0x1F, on: .5e1, t: !!binary aGk=, i: !!int "1"}
spec:
  <<: [*base, {b: ~}]
  containers:
  - |+
    text

  - "\u202e\t"
--- # next
? key
: >-
  folded
