#include "simulated/races/timeline.hpp"

#include <algorithm>

namespace xpsim::simulated {
namespace {

template <class Iterator>
Iterator seek(Iterator first, Iterator last, Track track) {
  return std::partition_point(first, last, [track](const Tick& tick) { return tick.track < track; });
}

Clock::iterator include(Clock& clock, Clock::iterator from, Tick tick) {
  if (from != clock.end() && from->track != tick.track) from = seek(from, clock.end(), tick.track);
  if (from == clock.end() || from->track != tick.track) return clock.insert(from, tick);
  from->epoch = std::max(from->epoch, tick.epoch);
  return from;
}

}  // namespace

void join(Clock& clock, const Clock& other) {
  auto next = clock.begin();
  for (const Tick& tick : other) next = include(clock, next, tick) + 1;
}

Epoch Timeline::horizon(const Position& stream, Track track) const {
  const auto tick = seek(stream.awaited.begin(), stream.awaited.end(), track);
  return std::max({tracks_[track].finished, track == stream.last.track ? stream.last.epoch : 0,
                   tick != stream.awaited.end() && tick->track == track ? tick->epoch : 0});
}

Clock Timeline::record(Position& stream) {
  std::erase_if(stream.awaited, [this](const Tick& tick) { return finished(tick); });
  Clock event = stream.awaited;
  if (stream.last.track != Position::no_track) include(event, event.begin(), stream.last);
  stream.epoch_seen = true;
  return event;
}

void Timeline::finish(const Clock& event) {
  for (const Tick& tick : event) finish(tick);
}

void Timeline::finish(Position& stream) {
  finish(stream.awaited);
  stream.awaited.clear();
  if (stream.last.track != Position::no_track) finish(stream.last);
  stream.epoch_seen = true;
}

void Timeline::finish(Tick tick) {
  TrackState& state = tracks_[tick.track];
  state.finished = std::max(state.finished, tick.epoch);
  ++host_waits_;
  if (state.finished == state.latest && !state.reserved && !state.listed) {
    idle_.push_back(tick.track);
    state.listed = true;
  }
}

void Timeline::finish_all() {
  for (Track track = 0; track < tracks_.size(); ++track) finish(Tick{track, tracks_[track].latest});
}

void Timeline::retire(Position& stream) {
  stream.retired = true;
  if (stream.last.track == Position::no_track) return;
  stream.awaited = record(stream);
  TrackState& state = tracks_[stream.last.track];
  if (state.latest == stream.last.epoch) state.reserved = false;
  finish(Tick{stream.last.track, 0});
  stream.last.track = Position::no_track;
}

void Timeline::start_epoch(Position& stream) {
  Track track = stream.last.track;
  const bool has_worked = track != Position::no_track;
  if (!has_worked || tracks_[track].latest != stream.last.epoch) {
    if (has_worked) include(stream.awaited, stream.awaited.begin(), stream.last);
    const std::optional<Track> followed = followed_track(stream);
    track = followed ? *followed : idle_track();
    // It runs beside the stream that took its track. Each further loss would lengthen its clock.
    tracks_[track].reserved = has_worked && !followed;
  }
  stream.last = {track, ++tracks_[track].latest};
  stream.epoch_seen = false;
}

std::optional<Track> Timeline::followed_track(const Position& stream) const {
  for (const Tick& tick : stream.awaited) {
    const TrackState& state = tracks_[tick.track];
    if (!state.reserved && tick.epoch == state.latest) return tick.track;
  }
  return std::nullopt;
}

Track Timeline::idle_track() {
  while (!idle_.empty()) {
    const Track track = idle_.back();
    idle_.pop_back();
    TrackState& state = tracks_[track];
    state.listed = false;
    if (state.finished == state.latest && !state.reserved) return track;
  }
  tracks_.emplace_back();
  return static_cast<Track>(tracks_.size() - 1);
}

}  // namespace xpsim::simulated
