//! Which attributes a rig needs, and how a text layer spells their names for openusd.

use super::text_filter::is_listed;
use std::borrow::Cow;
use std::fmt::Write;

/// What exporters call the first UV set, for those that do not give it the type of one.
pub(super) const UV_NAMES: [&str; 6] = ["st", "st0", "st_0", "UVMap", "uv", "map1"];

/// The field that marks an attribute whose value openusd cannot parse. Only reading that attribute fails.
pub(super) const UNSUPPORTED: &str = "lissomUnsupported";

const READ_NAMES: &str = "bindTransforms blendShapeWeights blendShapes faceVertexCounts faceVertexIndices joints \
    normalOffsets normals offsets orientation pointIndices points primvars:normals restTransforms rotations \
    scales translations xformOpOrder";
const READ_NAMESPACES: [&str; 4] = ["inbetweens:", "primvars:skel:", "skel:", "xformOp:"];
const READ_TYPES: &str = "color3d color3f color3h double double2 double3 double4 float float2 float3 float4 \
    frame4d half half2 half3 half4 int matrix3d matrix4d normal3d normal3f normal3h point3d point3f point3h quatd \
    quatf quath string texCoord2d texCoord2f texCoord2h token uint vector3d vector3f vector3h";

/// Whether the importer may ask for this attribute. A text layer keeps no other.
pub(super) fn is_read(type_name: &str, name: &str) -> bool {
    let is_uvs = |set: &str| {
        type_name.starts_with("texCoord2") || UV_NAMES.contains(&set) || set.ends_with(":indices")
    };
    is_listed(type_name.as_bytes(), READ_TYPES)
        && (is_listed(name.as_bytes(), READ_NAMES)
            || READ_NAMESPACES.iter().any(|namespace| name.starts_with(namespace))
            || name.strip_prefix("primvars:").is_some_and(is_uvs))
}

const ESCAPE: &str = "__U";

/// openusd's lexer takes only ASCII in a name, so other letters become `__U` and six hexadecimal digits.
pub(super) fn escaped(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    let mut ascii = String::new();
    for letter in name.chars() {
        _ = if letter.is_ascii() {
            ascii.write_char(letter)
        } else {
            write!(ascii, "{ESCAPE}{:06x}", letter as u32)
        };
    }
    ascii.into()
}

pub(super) fn unescaped(name: &str) -> String {
    let mut pieces = name.split(ESCAPE);
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let letter = piece.get(..6).and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        match letter.filter(|letter| !letter.is_ascii()) {
            Some(letter) => plain.extend([letter].into_iter().chain(piece[6..].chars())),
            None => plain.extend([ESCAPE, piece]),
        }
    }
    plain
}
