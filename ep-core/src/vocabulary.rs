/// Declares enums whose text, in JSON and on a command line, is their variants' names, in snake
/// case unless another is given first.
macro_rules! words {
    ($($(#[$doc:meta])* $name:ident { $($variants:tt)* })+) => {
        $crate::vocabulary::words! { "snake_case"; $($(#[$doc])* $name { $($variants)* })+ }
    };
    ($case:literal; $($(#[$doc:meta])* $name:ident { $($variants:tt)* })+) => {$(
        #[derive(
            Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord,
            serde::Serialize, serde::Deserialize, schemars::JsonSchema,
        )]
        #[serde(rename_all = $case)]
        $(#[$doc])*
        pub enum $name { $($variants)* }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::InputError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let text = serde::de::value::StrDeserializer::<serde::de::value::Error>::new(text);
                serde::Deserialize::deserialize(text).map_err($crate::InputError::new)
            }
        }
    )+};
}
pub(crate) use words;
