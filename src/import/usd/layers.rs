//! Finds, reads and checks layers for openusd, wherever they are.
//!
//! openusd picks a parser by extension and treats brackets in a name as package syntax, so it is told
//! only synthetic identifiers that end in `.usd`, which make it detect the format from the content.

use super::preload::{self, Preload};
use super::worker::RemoteFiles;
use super::{arcs, binary_check, text, unreadable};
use crate::error::{Error, Result};
use crate::import::files::beside;
use crate::import::format::Format;
use crate::import::limits::{Budget, Limit};
use openusd::ar::{self, ResolvedPath};
use openusd::{sdf, usda, usdc};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor, Read};
use std::rc::Rc;
use std::sync::Arc;
use zip::ZipArchive;

const PREFIX: &str = "/lissom-layer-";
const SUFFIX: &str = ".usd";

type Package = ZipArchive<Cursor<Arc<[u8]>>>;

/// A file, then an entry in it if it is a package, and so on inwards.
type Location = Vec<String>;

struct Layer {
    /// For a package, this ends in the entry that is its root layer.
    location: Location,
    /// Ready for openusd's parser.
    bytes: Result<Arc<[u8]>>,
    /// The sublayers' asset paths.
    sublayers: Vec<String>,
}

struct Table {
    files: RemoteFiles,
    budget: Arc<Budget>,
    layers: Vec<Layer>,
    indices: HashMap<Location, usize>,
    packages: HashMap<Location, Package>,
    /// The arcs followed for the current prim, while they are counted.
    arcs: Option<usize>,
    preload: Preload,
}

/// The layers of one load. Each is read once.
#[derive(Clone)]
pub(super) struct Layers(Rc<RefCell<Table>>);

impl Layers {
    pub(super) fn new(files: RemoteFiles, budget: Arc<Budget>) -> Self {
        let (layers, indices, packages, preload) = Default::default();
        Self(Rc::new(RefCell::new(Table { files, budget, layers, indices, packages, arcs: None, preload })))
    }

    /// Adds the root layer or its package, and returns its identifier.
    pub(super) fn add_root(&self, name: &str, bytes: Vec<u8>) -> String {
        let mut table = self.0.borrow_mut();
        let root = table.add(vec![name.into()], Ok(bytes));
        table.check_sublayers(root);
        identifier(root)
    }

    /// Starts to count the arcs that lead to other layers, for the next prim; or stops.
    pub(super) fn count_arcs(&self, counts: bool) {
        self.0.borrow_mut().arcs = counts.then_some(0);
    }

    /// Starts a pass over the scene, and returns the identifier of its session layer if it needs one.
    pub(super) fn start_pass(&self, session_prims: Option<&str>) -> Option<String> {
        let table = &mut *self.0.borrow_mut();
        let first = table.preload.start_pass();
        let mut add = |text: String| {
            let (location, bytes) =
                (vec!["the session layer".into()], format!("#usda 1.0\n{text}").into_bytes());
            table.layers.push(Layer { location, bytes: Ok(bytes.into()), sublayers: Vec::new() });
            identifier(table.layers.len() - 1)
        };
        let mut prims = session_prims.unwrap_or_default().to_owned();
        if !first.is_empty() {
            let (name, list) =
                (preload::PRIM, String::from_iter(first.iter().map(|&it| format!("@{}@,", identifier(it)))));
            let stack = add(format!("(subLayers = [{list}])\nover \"{name}\" {{}}"));
            prims += &format!("class \"{name}\" (references = @{stack}@</{name}>) {{}}");
        }
        (!prims.is_empty()).then(|| add(prims))
    }

    /// Whether the pass has left layers out, and must be repeated.
    pub(super) fn is_pass_incomplete(&self) -> bool {
        self.0.borrow().preload.is_incomplete()
    }

    /// The identifier of the layer that the layer `from` calls `asset_path`.
    pub(super) fn find(&self, asset_path: &str, from: &str) -> String {
        let mut table = self.0.borrow_mut();
        let is_path = index_of(asset_path).is_none() && !asset_path.is_empty();
        let Some(from) = index_of(from).filter(|&from| is_path && from < table.layers.len()) else {
            return asset_path.into();
        };
        let known = table.layers.len();
        let index = table.find(asset_path, from);
        if index >= known {
            table.check_sublayers(index);
        }
        // openusd starts over on a prim for each layer that is new, and then looks at all sublayers again.
        table.arcs = table.arcs.map(|arcs| if index >= known { 0 } else { arcs + 1 });
        match table.budget.check(Limit::Arcs, table.arcs.unwrap_or(0).saturating_sub(8 * known) / 4) {
            Ok(()) => identifier(index),
            // A layer that does not exist ends the search.
            Err(_) => identifier(usize::MAX),
        }
    }

    fn bytes(&self, identifier: &str) -> Result<Arc<[u8]>> {
        self.0.borrow().layer(identifier).ok_or(Error::FileNotFound)?.bytes.clone()
    }

    /// One layer's data, uncomposed. Unlike openusd's own, the error gives the line.
    pub(super) fn parse(&self, identifier: &str) -> Result<Box<dyn sdf::AbstractData>> {
        parse(self.bytes(identifier)?)
    }

    /// A message with the layers' real names in place of their identifiers.
    pub(super) fn with_names(&self, message: &str) -> String {
        let table = self.0.borrow();
        let mut pieces = message.split(PREFIX);
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (index, rest) = piece.split_once(SUFFIX).unwrap_or(("", piece));
            if let Some(layer) = index.parse().ok().and_then(|index: usize| table.layers.get(index)) {
                named += &(layer.location.join("[") + &"]".repeat(layer.location.len() - 1));
            }
            named += rest;
        }
        named
    }
}

fn parse(bytes: Arc<[u8]>) -> Result<Box<dyn sdf::AbstractData>> {
    if bytes.starts_with(usdc::MAGIC) {
        return Ok(Box::new(usdc::CrateData::open(Cursor::new(bytes), true).map_err(unreadable)?));
    }
    let mut parser = usda::parser::Parser::new(str::from_utf8(&bytes).map_err(unreadable)?);
    let specs = parser.parse().map_err(|cause| {
        let line = parser.last_error_highlight().map_or(1, |place| place.line);
        let cause = cause.root_cause().to_string().replace("Logos error: ()", "unexpected character");
        Error::Unreadable(format!("line {line}: {cause}"))
    })?;
    Ok(Box::new(sdf::Data::from_specs(specs)))
}

fn identifier(index: usize) -> String {
    format!("{PREFIX}{index}{SUFFIX}")
}

fn index_of(identifier: &str) -> Option<usize> {
    identifier.strip_prefix(PREFIX)?.strip_suffix(SUFFIX)?.parse().ok()
}

impl Table {
    fn layer(&self, identifier: &str) -> Option<&Layer> {
        self.layers.get(index_of(identifier)?)
    }

    fn find(&mut self, asset_path: &str, from: usize) -> usize {
        let location = self.locate(asset_path, &self.layers[from].location);
        if let Some(&index) = self.indices.get(&location) {
            return index;
        }
        // The root layer counts too.
        let bytes =
            self.budget.check(Limit::Layers, self.layers.len() + 1).and_then(|()| self.read(&location));
        self.add(location, bytes)
    }

    /// Reads a layer's sublayers, and refuses it if there are too many: each counts once for every path to it.
    fn check_sublayers(&mut self, root: usize) {
        let budget = self.budget.clone();
        let sublayers = |&layer: &usize, stack: &[usize]| {
            let paths = self.layers[layer].sublayers.clone();
            let found = paths.iter().filter(|path| !path.is_empty() && !path.starts_with('`'));
            found.map(|path| self.find(path, layer)).filter(|layer| !stack.contains(layer)).collect()
        };
        if let Err(cause) = arcs::count_paths(root, sublayers, |count| budget.check(Limit::Layers, count)) {
            self.layers[root].bytes = Err(cause);
        }
    }

    fn locate(&self, asset_path: &str, from: &[String]) -> Location {
        let (file, entries) = (asset_path.split_once('[').filter(|_| asset_path.ends_with(']')))
            .map_or((asset_path, ""), |(file, entries)| (file, entries.trim_end_matches(']')));
        let (from, outer) = from.split_last().map_or(("", from), |(last, outer)| (last, outer));
        let mut name = beside(from, file);
        // In a package, a path that is not beside its layer counts from the root layer.
        if let Some(package) =
            self.packages.get(outer).filter(|package| package.index_for_name(&name).is_none())
        {
            name = beside(root_layer(package).unwrap_or_default(), file);
        }
        let entries = entries.split_terminator('[').map(|entry| beside("", entry));
        outer.iter().cloned().chain([name]).chain(entries).collect()
    }

    fn add(&mut self, mut location: Location, bytes: Result<Vec<u8>>) -> usize {
        let index = self.layers.len();
        self.indices.insert(location.clone(), index);
        let bytes = bytes.and_then(|bytes| self.prepare(&mut location, bytes));
        self.indices.entry(location.clone()).or_insert(index);
        let may_have_arcs = |bytes: &&Arc<[u8]>| {
            let mentions_one = |text: &str| arcs::KEYWORDS.iter().any(|word| text.contains(word));
            bytes.starts_with(usdc::MAGIC) || str::from_utf8(bytes).is_ok_and(mentions_one)
        };
        // A layer that does not parse is reported when openusd comes to it.
        let data = bytes.as_ref().ok().filter(may_have_arcs).and_then(|bytes| parse(bytes.clone()).ok());
        let (bytes, sublayers) = match data.map(|data| arcs::check(&*data, &self.budget)).transpose() {
            Ok(sublayers) => (bytes, sublayers.unwrap_or_default()),
            Err(cause) => (Err(cause), Vec::new()),
        };
        self.layers.push(Layer { location, bytes, sublayers });
        index
    }

    fn prepare(&mut self, location: &mut Location, bytes: Vec<u8>) -> Result<Arc<[u8]>> {
        match Format::of(&bytes)? {
            Format::UsdText => Ok(text::normalise(&bytes, &self.budget)?.into()),
            Format::UsdBinary => binary_check::check(bytes, &self.budget).map(Into::into),
            Format::UsdPackage => {
                let package = open_package(bytes)?;
                let root = root_layer(&package).map(String::from);
                self.packages.insert(location.clone(), package);
                location.push(root.ok_or_else(|| unreadable("it is a zip archive with no USD layer in it"))?);
                let bytes = self.read(location)?;
                self.prepare(location, bytes)
            }
            _ => Err(unreadable("it is not a USD layer")),
        }
    }

    fn read(&mut self, location: &[String]) -> Result<Vec<u8>> {
        self.budget.check(Limit::Nesting, location.len() - 1)?;
        let (name, outer) = location.split_last().ok_or(Error::FileNotFound)?;
        if outer.is_empty() {
            return self.files.read_reference(name, &self.layers[0].location[0]);
        }
        let mut package = match self.packages.get(outer) {
            Some(package) => package.clone(),
            None => open_package(self.read(outer)?)?,
        };
        self.packages.insert(outer.into(), package.clone());
        let index = package.index_for_name(name).ok_or(Error::FileNotFound)?;
        let entry = package.by_index(index).map_err(damaged_package)?;
        let size = entry.size();
        self.budget.spend(Limit::UnpackedBytes, usize::try_from(size).unwrap_or(usize::MAX))?;
        let mut bytes = Vec::new();
        // One byte more lets the reader reach the end, where it compares the checksum.
        entry.take(size + 1).read_to_end(&mut bytes).map_err(damaged_package)?;
        Ok(bytes)
    }
}

fn open_package(bytes: Vec<u8>) -> Result<Package> {
    ZipArchive::new(Cursor::new(bytes.into())).map_err(damaged_package)
}

fn damaged_package(cause: impl std::fmt::Display) -> Error {
    unreadable(format_args!("the package is damaged: {cause}"))
}

fn root_layer(package: &Package) -> Option<&str> {
    package.file_names().find(|name| {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_ascii_lowercase());
        matches!(extension.as_deref(), Some("usd" | "usda" | "usdc" | "usdz"))
            && !name.starts_with("__MACOSX/")
    })
}

struct SharedBytes(Cursor<Arc<[u8]>>);

impl Read for SharedBytes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl io::Seek for SharedBytes {
    fn seek(&mut self, position: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}

impl ar::Asset for SharedBytes {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.get_ref().len() as u64)
    }
}

impl ar::Resolver for Layers {
    fn create_identifier(&self, asset_path: &str, anchor: Option<&ResolvedPath>) -> String {
        self.find(asset_path, &anchor.map_or_else(|| identifier(0), ResolvedPath::to_string))
    }

    fn resolve(&self, identifier: &str) -> Option<ResolvedPath> {
        let exists = !matches!(self.bytes(identifier), Err(Error::FileNotFound));
        let table = &mut *self.0.borrow_mut();
        let is_admitted = exists && (table.arcs.is_none() || table.preload.admits(index_of(identifier)?));
        is_admitted.then(|| ResolvedPath::new(identifier))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn ar::Asset>> {
        let bytes = self.bytes(&path.to_string()).map_err(io::Error::other)?;
        Ok(Box::new(SharedBytes(Cursor::new(bytes))))
    }

    fn get_modification_timestamp(&self, _: &str, _: &ResolvedPath) -> Option<std::time::SystemTime> {
        None
    }
}
